"""What belongs in a face's hole: the default method's steps, and what the papers share of them."""
