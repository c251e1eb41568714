"""The steps of judging a claim. `decide.py` names them in order."""
