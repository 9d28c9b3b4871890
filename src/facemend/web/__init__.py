"""The page that `facemend serve` shows.

The browser holds the work: an `Edit` for each face. The server turns an edit into a call of
`restore`, and keeps only what saves it time.
"""
