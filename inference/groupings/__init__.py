"""What is worked out from groupings, whichever engine found them."""
