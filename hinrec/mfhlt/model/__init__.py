"""The fitted parameters, and the predictions that follow from them."""
