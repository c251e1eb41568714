"""What a pipe is told of a service that is slow to start."""

from wikifact_infra import logs, stack
from wikifact_infra.health import Health, Status


def test_a_slow_start_shows_the_last_step_that_it_logged(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(stack, "REMINDER_SECONDS", 0)
    (log := logs.log_file(tmp_path, "worker")).parent.mkdir()
    log.write_text('{"message": "Converting the model"}\n')
    services = {"worker": Health(pid=1, detail="starting"), "gateway": Health(ok=True, ready=True)}
    stack.Progress(tmp_path).show(Status(services, None, 1, None))
    assert capsys.readouterr().err.endswith("] worker: starting: Converting the model\n")
