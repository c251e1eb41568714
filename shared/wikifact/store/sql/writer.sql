-- name: take_over
UPDATE wikis SET fence = fence + 1 WHERE name = %s RETURNING id, fence;

-- name: hold
SELECT fence, revision FROM wikis WHERE id = %s FOR NO KEY UPDATE;

-- name: next_revision
UPDATE wikis SET revision = revision + 1 WHERE id = %s;
