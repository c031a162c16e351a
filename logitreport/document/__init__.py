"""What a report is made of: typed cells and blocks, and the styles and words that show them."""
