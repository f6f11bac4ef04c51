// The part of PostgreSQL's catalog that tools read. Most of its tables stay empty, since there are no indexes, keys or triggers.
import { DATABASE } from '../sandbox/tree.ts';

export const SCHEMA_OID = 2200;
export const CATALOG_OID = 11;
export const OWNER_OID = 10;
export const CLASS_OID = 1259;
export const SERVER_VERSION = '14.0';

/** Each column is `name`, which is text, or `name:type`, and then `=default` unless that is NULL. */
export const CATALOG_TABLES: Record<string, string> = {
  pg_namespace: `oid:int nspname nspowner:int=${OWNER_OID} nspacl:text[]`,
  pg_class: `oid:int relname relkind relnatts:int relnamespace:int=${SCHEMA_OID} relowner:int=${OWNER_OID} reltype:int=0 reloftype:int=0
    relam:int=0 reltablespace:int=0 reltoastrelid:int=0 relpages:int=0 reltuples:float=-1 relchecks:int=0 relpersistence='p' relreplident='d'
    relhasindex:bool=false relhasrules:bool=false relhastriggers:bool=false relhassubclass:bool=false relrowsecurity:bool=false
    relforcerowsecurity:bool=false relispartition:bool=false relispopulated:bool=true relacl:text[] reloptions:text[] relpartbound`,
  pg_attribute: `attrelid:int attname atttypid:int attnum:smallint attlen:smallint atttypmod:int attnotnull:bool attndims:int=0 attcollation:int=0
    atthasdef:bool=false attisdropped:bool=false attislocal:bool=true attidentity='' attgenerated='' attstorage='p' attcompression=''
    attstattarget:int=-1 attacl:text[] attoptions:text[] attfdwoptions:text[]`,
  pg_type: `oid:int typname typlen:smallint typcategory typarray:int typelem:int typinput typsql typnamespace:int=${CATALOG_OID}
    typowner:int=${OWNER_OID} typtype='b' typdelim=',' typrelid:int=0 typbasetype:int=0 typtypmod:int=-1 typndims:int=0 typcollation:int=0
    typnotnull:bool=false typisdefined:bool=true typstorage='p' typdefault typreceive typacl:text[]`,
  pg_description: `objoid:int objsubid:int description classoid:int=${CLASS_OID}`,
  pg_database: `oid:int datname datdba:int=${OWNER_OID} encoding:int=6 datcollate='C' datctype='C' datistemplate:bool=false
    datallowconn:bool=true datconnlimit:int=-1 dattablespace:int=0 datacl:text[]`,
  pg_roles: `oid:int rolname rolsuper:bool=false rolinherit:bool=true rolcreaterole:bool=false rolcreatedb:bool=false rolcanlogin:bool=true
    rolreplication:bool=false rolbypassrls:bool=false rolconnlimit:int=-1 rolvaliduntil:timestamptz`,
  pg_settings: 'name setting',
  pg_tables: `tablename schemaname='main' tableowner='${DATABASE}'`,
  pg_views: `viewname schemaname='main' viewowner='${DATABASE}' definition`,
  pg_matviews: 'matviewname schemaname',
  pg_indexes: 'schemaname tablename indexname indexdef',
  pg_am: 'oid:int amname amtype',
  pg_attrdef: 'oid:int adrelid:int adnum:smallint adbin',
  pg_auth_members: 'roleid:int member:int',
  pg_collation: 'oid:int collname collnamespace:int',
  pg_constraint: `oid:int conname connamespace:int contype conrelid:int contypid:int conindid:int confrelid:int conparentid:int conkey:smallint[]
    confkey:smallint[] confupdtype confdeltype confmatchtype condeferrable:bool condeferred:bool convalidated:bool connoinherit:bool conbin`,
  pg_depend: 'classid:int objid:int objsubid:int refclassid:int refobjid:int refobjsubid:int deptype',
  pg_enum: 'oid:int enumtypid:int enumsortorder:float enumlabel',
  pg_extension: 'oid:int extname extversion extnamespace:int',
  pg_index: `indexrelid:int indrelid:int indnatts:smallint indnkeyatts:smallint indisunique:bool indisprimary:bool indisexclusion:bool
    indisclustered:bool indisvalid:bool indisreplident:bool indkey:smallint[] indoption:smallint[] indclass:int[] indcollation:int[] indexprs indpred`,
  pg_inherits: 'inhrelid:int inhparent:int inhseqno:int inhdetachpending:bool',
  pg_opclass: 'oid:int opcname opcdefault:bool',
  pg_policy: 'oid:int polname polrelid:int polcmd polpermissive:bool polroles:int[] polqual polwithcheck',
  pg_proc: 'oid:int proname pronamespace:int prokind prorettype:int',
  pg_publication: 'oid:int pubname puballtables:bool',
  pg_publication_rel: 'oid:int prpubid:int prrelid:int',
  pg_range: 'rngtypid:int rngsubtype:int rngmultitypid:int',
  pg_rewrite: 'oid:int rulename ev_class:int ev_enabled',
  pg_sequence:
    'seqrelid:int seqstart:bigint seqincrement:bigint seqmax:bigint seqmin:bigint seqcache:bigint seqcycle:bool',
  pg_statistic_ext: 'oid:int stxrelid:int stxname stxnamespace:int stxkind:text[] stxstattarget:int',
  pg_tablespace: 'oid:int spcname',
  pg_trigger: 'oid:int tgrelid:int tgname tgenabled tgisinternal:bool tgconstraint:int',
  'information.schemata': `schema_name catalog_name='${DATABASE}' schema_owner='${DATABASE}'`,
  'information.tables': `table_name table_type table_schema='main' table_catalog='${DATABASE}' is_insertable_into='NO'`,
  'information.views': `table_name table_schema='main' table_catalog='${DATABASE}' view_definition`,
  'information.columns': `table_name column_name ordinal_position:int is_nullable data_type udt_name numeric_precision:int numeric_scale:int
    table_schema='main' table_catalog='${DATABASE}' udt_schema='pg_catalog' column_default character_maximum_length:int datetime_precision:int`,
  'information.table_constraints':
    'constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name constraint_type',
  'information.key_column_usage':
    'constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name column_name ordinal_position:int',
};

export const CATALOG_TYPES = {
  regclass: 'INTEGER',
  regtype: 'INTEGER',
  regnamespace: 'INTEGER',
  regproc: 'VARCHAR',
  name: 'VARCHAR',
};

const described = (oid: string, column: string): string =>
  `(SELECT d_.description FROM pg_description d_ WHERE d_.objoid = ${oid} AND d_.objsubid = ${column})`;

/** DuckDB's `json_object` wants keys that are known to be text, which a parameter's are not. */
function objectOverload(pairCount: number): string {
  const pairs = (cast: string): string =>
    Array.from({ length: pairCount }, (_, i) => `k${i}_${cast}, v${i}_`).join();
  return `(${pairs('')}) AS json_object(${pairs('::text')})`;
}

/** The functions that say how something is defined. Nothing of those kinds exists here. */
const NO_DEFINITION =
  'pg_get_expr pg_get_constraintdef pg_get_indexdef pg_get_triggerdef pg_get_ruledef pg_get_serial_sequence pg_get_partkeydef pg_get_statisticsobjdef_columns';
const ALWAYS_TRUE = 'pg_table_is_visible pg_type_is_visible pg_collation_is_visible pg_function_is_visible';

/** Each is a macro's name, parameters and body. */
export const CATALOG_FUNCTIONS = [
  ...NO_DEFINITION.split(' ').map(
    (name) => `${name}(a_) AS NULL::text, (a_, b_) AS NULL::text, (a_, b_, c_) AS NULL::text`,
  ),
  ...ALWAYS_TRUE.split(' ').map((name) => `${name}(oid_) AS true`),
  `version() AS 'PostgreSQL ${SERVER_VERSION} (eventfold, with DuckDB''s SQL)'`,
  `current_database() AS '${DATABASE}'`,
  'current_setting(name_) AS (SELECT s_.setting FROM pg_settings s_ WHERE lower(s_.name) = lower(name_))',
  "current_schemas(implicit_) AS CASE WHEN implicit_ THEN ['pg_catalog', 'main'] ELSE ['main'] END",
  `pg_backend_pid() AS 1`,
  'pg_is_in_recovery() AS false',
  // A pool calls this on each connection that it takes back.
  'pg_advisory_unlock_all() AS NULL::text',
  `pg_get_userbyid(oid_) AS '${DATABASE}'`,
  "pg_encoding_to_char(encoding_) AS 'UTF8'",
  'pg_relation_is_publishable(oid_) AS false',
  'pg_table_size(oid_) AS NULL::bigint',
  'pg_total_relation_size(oid_) AS NULL::bigint',
  `to_regclass(name_) AS CASE WHEN name_ LIKE '%pg_class' THEN ${CLASS_OID} ELSE
    (SELECT c_.oid FROM pg_class c_ WHERE lower(c_.relname) = lower(regexp_replace(replace(name_, '"', ''), '^(${DATABASE}[.])?main[.]', ''))) END`,
  'to_regtype(name_) AS (SELECT t_.oid FROM pg_type t_ WHERE name_ IN (t_.typname, t_.typsql))',
  `format_type(oid_, modifier_) AS (SELECT t_.typsql FROM pg_type t_ WHERE t_.oid = oid_)
    || CASE WHEN modifier_ >= 0 THEN '(' || (modifier_ - 4) // 65536 || ',' || (modifier_ - 4) % 65536 || ')' ELSE '' END`,
  `obj_description(oid_) AS ${described('oid_', '0')}, (oid_, class_) AS ${described('oid_', '0')}`,
  `col_description(oid_, column_) AS ${described('oid_', 'column_')}`,
  'array_upper(list_, dimension_) AS len(list_)',
  'array_lower(list_, dimension_) AS 1',
  'string_to_array(text_, separator_) AS string_split(text_, separator_)',
  `quote_ident(name_) AS CASE WHEN regexp_full_match(name_, '[a-z_][a-z0-9_]*') THEN name_ ELSE '"' || replace(name_, '"', '""') || '"' END`,
  `json_build_object${[2, 7].map(objectOverload).join()}`,
  "information._pg_expandarray(list_) AS unnest(list_transform(list_, lambda x, n: {'x': x, 'n': n}))",
];
