"""What callers hand in, checked and converted, and the errors that they get back."""
