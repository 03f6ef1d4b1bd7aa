"""What the tables in `families` are written with, and what runs them."""
