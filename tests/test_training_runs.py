import runpy
from pathlib import Path

folder_for = runpy.run_path(Path(__file__).parents[1] / "training" / "runs.py")["folder_for"]


def test_a_run_resumes_only_from_checkpoints_of_its_own_settings(tmp_path):
    index = tmp_path / "train" / "index.csv"
    index.parent.mkdir()
    index.write_text("file\na.jpg\n")

    def folder(seed=0, share=1.0):
        return folder_for(tmp_path / "runs", tmp_path, seed=seed, share=share)

    folders = [folder(), folder(share=0.02), folder(seed=1)]
    assert folder() == folders[0]
    index.write_text("file\nb.jpg\n")
    assert len({*folders, folder()}) == 4
