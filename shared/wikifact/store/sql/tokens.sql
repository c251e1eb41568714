-- name: create
INSERT INTO tokens (id, name, digest, role, wikis)
VALUES (%(id)s, %(name)s, %(digest)s, %(role)s, %(wikis)s)
ON CONFLICT DO NOTHING
RETURNING *;

-- name: all
SELECT * FROM tokens ORDER BY created_at, id;

-- name: revoke
UPDATE tokens SET revoked_at = now()
WHERE id = (SELECT id FROM tokens WHERE %(given)s IN (id, name) AND revoked_at IS NULL
            ORDER BY id = %(given)s DESC LIMIT 1)
RETURNING *;

-- name: holder
SELECT id, name, role, wikis FROM tokens WHERE digest = %s AND revoked_at IS NULL;

-- name: revoked
SELECT id, name, digest, role, wikis, created_at, revoked_at FROM tokens
WHERE revoked_at IS NOT NULL;

-- name: keep_revoked
INSERT INTO tokens (id, name, digest, role, wikis, created_at, revoked_at)
VALUES (%(id)s, %(name)s, %(digest)s, %(role)s, %(wikis)s, %(created_at)s, %(revoked_at)s)
ON CONFLICT (id) DO UPDATE SET revoked_at = coalesce(tokens.revoked_at, excluded.revoked_at);

-- name: revoke_ids
UPDATE tokens SET revoked_at = now() WHERE id = ANY(%s::text[]) AND revoked_at IS NULL;
