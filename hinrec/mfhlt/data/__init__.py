"""What MFHLT learns from: the rating sites, and the features of users and items."""
