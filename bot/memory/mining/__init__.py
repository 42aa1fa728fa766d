"""Finding the points that reviewers keep making in past review comments."""
