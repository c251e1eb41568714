"""Files the undoing of a request."""

from wikifact.context import UseCases
from wikifact.domain.ids import parse_id
from wikifact.domain.undo import check_caller
from wikifact.domain.views import RequestView
from wikifact.store import undo as undoing


def undo(app: UseCases, wiki: str, request_id: str) -> RequestView:
    """Raises Conflict if it cannot be undone now. The worker checks that again."""
    name, request_id = app.allow(wiki, "write"), parse_id(request_id)
    # For its refusal of a request that is not this wiki's.
    app.finished(name, request_id)
    with app.database.connect() as db:
        check_caller(app.caller, *undoing.sender(db, request_id))
        family = undoing.family(db, request_id)
        undoing.check_undoable(family)
        undoing.check_nothing_rests_on(db, family)
        undoing.page_edit(db, app.existing(db, name, "write").id, family)
    return app.file(name, "write", "undo", {"request": request_id}, background=family.is_large)
