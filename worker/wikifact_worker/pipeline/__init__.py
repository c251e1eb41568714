"""The pipeline that judges one request. `run.advance` names its seven steps."""
