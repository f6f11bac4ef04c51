// Before asyncpg sends a list of anything but text, it looks the list's type up, by queries that need more of
// PostgreSQL than the catalog here has. Others stand in for them, with the columns that it reads.
import { POSTGRES_TYPES } from '../../query/postgres/types.ts';

export interface StandIn {
  text: string;
  /** The types of the parameters. */
  oids: number[];
}

const STAND_INS: [RegExp, StandIn][] = [
  [
    /^\s*SELECT\s+current_setting\('jit'\) AS cur,\s+set_config\('jit', 'off', false\) AS new\s*$/,
    { text: "SELECT 'off' AS cur, 'off' AS new", oids: [] },
  ],
  [
    /^WITH RECURSIVE typeinfo_tree\(/,
    {
      // It takes a single letter as bytes.
      text: `SELECT list.oid, 'pg_catalog' AS ns, list.typname AS name, 'b'::BLOB AS kind, list.typelem AS elemtype,
          ','::BLOB AS elemdelim, item.typname AS elemtype_name, NULL AS basetype, NULL AS range_subtype, NULL AS attrtypoids
        FROM pg_type list JOIN pg_type item ON item.oid = list.typelem WHERE list.oid = ANY($1)`,
      oids: [POSTGRES_TYPES.oid.arrayOid],
    },
  ],
];

export const standInFor = (text: string): StandIn | undefined =>
  STAND_INS.find(([query]) => query.test(text))?.[1];
