"""The page that shows a trial round by round. The loop records its frames, and the task offers its pictures."""
