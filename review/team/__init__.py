"""Running a coding team: progress, people, agreement, withholding, the codebook and practice."""
