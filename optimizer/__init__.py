"""The mathematics: spaces, run tables, models, trainers and schedulers."""
