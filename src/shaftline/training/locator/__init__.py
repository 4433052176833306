"""The simulated examples on which the shipped switch locator is trained."""
