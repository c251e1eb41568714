"""Looks at everything that the database holds, without the product's own list of tables."""

from psycopg import sql

COLUMNS = """
SELECT table_name::text AS table, column_name::text AS column, udt_name::text AS type
FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
WHERE table_schema = current_schema() AND table_type = 'BASE TABLE'
"""


def columns(db):
    return db.execute(COLUMNS).fetchall()


def places_holding(db, *needles):
    """Each table.column in which one of the needles occurs, in any letter case."""
    probe = sql.SQL(
        "SELECT FROM {}, unnest(%s::text[]) needle WHERE strpos(lower({}::text), lower(needle)) > 0"
        " LIMIT 1"
    )
    return {
        f"{one['table']}.{one['column']}"
        for one in columns(db)
        if db.execute(
            probe.format(sql.Identifier(one["table"]), sql.Identifier(one["column"])),
            [list(needles)],
        ).rowcount
    }


def everything(db):
    """Every row of every table."""
    return {
        table: sorted(
            row["row"]
            for row in db.execute(
                sql.SQL("SELECT t::text AS row FROM {} t").format(sql.Identifier(table))
            )
        )
        for table in {one["table"] for one in columns(db)} - {"migrations"}
    }
