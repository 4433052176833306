"""The two papers, reproduced on simulated data, and the harder tests that they left out."""
