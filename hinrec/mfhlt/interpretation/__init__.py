"""Reading a fitted model: its topics, their matches, and the explanation of one score."""
