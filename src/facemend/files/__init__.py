"""Photos, masks, landmarks and video on disk. Import from the modules: this loads nothing."""
