"""Templates, styles and scripts. An app only so that Django finds them."""
