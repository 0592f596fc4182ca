"""Building and checking data sets."""
