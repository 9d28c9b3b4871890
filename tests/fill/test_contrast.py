import numpy as np

import facemend
from facemend.fill.contrast import lost_contrast


def test_a_crease_on_the_visible_side_appears_on_the_hidden_side_of_a_frontal_face_only():
    model = facemend.Model.bundled()
    planes, hidden = np.full((192, 192, 3), 150, np.float32), np.zeros((192, 192), bool)
    planes[70, 60:80] = 90
    hidden[50:90, 100:145] = True
    frontal = model.mesh.shape * 100
    added = lost_contrast(model.frame, planes, hidden, frontal)
    assert added[70, 114:130].max() < -30 and abs(added[80:]).max() < 1
    assert not added[~hidden].any()

    turned = frontal.copy()
    turned[27:36, 0] += 15
    turned[48:68, 0] += 10
    assert abs(lost_contrast(model.frame, planes, hidden, turned)).max() < abs(added).max() / 2
