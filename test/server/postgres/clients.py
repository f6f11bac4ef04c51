"""Each function is one test with a real client. The arguments are its name and the server's address."""
import asyncio, datetime as dt, math, sys, threading, uuid
from decimal import Decimal

import psycopg
from psycopg import errors

name, url = sys.argv[1:]
TABLE = 'driver_ride_activity'
UTC = dt.timezone.utc
VALUES = {
    'true': True,
    '(-32768)::smallint': -32768,
    '9223372036854775807': 2**63 - 1,
    '170141183460469231731687303715884105727::hugeint': Decimal(2**127 - 1),
    '-12345678901234567890.000100::decimal(38,6)': Decimal('-12345678901234567890.000100'),
    '0.00005::decimal(9,5)': Decimal('0.00005'),
    '0::decimal(9,2)': Decimal('0.00'),
    '20000::decimal(9,0)': Decimal(20000),
    '0.1::double + 0.2::double': 0.1 + 0.2,
    "'-inf'::double": -math.inf,
    '1.5::float': 1.5,
    "e'tab\\there\\nline \\\\N é😀'": 'tab\there\nline \\N é😀',
    "'\\N'": '\\N',
    "''": '',
    "'\\x00\\xFF'::blob": b'\0\xff',
    "date '0001-02-03'": dt.date(1, 2, 3),
    "time '10:00:00'": dt.time(10),
    "time '23:59:59.000001'": dt.time(23, 59, 59, 1),
    "timestamp '1969-12-31 23:59:59.5'": dt.datetime(1969, 12, 31, 23, 59, 59, 500000),
    "timestamptz '2026-07-01 12:00:00+02'": dt.datetime(2026, 7, 1, 10, tzinfo=UTC),
    "interval '2 days -90.25 seconds'": dt.timedelta(days=2, seconds=-90.25),
    "interval '100 hours'": dt.timedelta(hours=100),
    "'0f8fad5b-d9cb-469f-a165-70867728950e'::uuid": uuid.UUID('0f8fad5b-d9cb-469f-a165-70867728950e'),
    "{'a': [9007199254740993, NULL], 'b': map {'k': 'v\tw'}}": {'a': [9007199254740993, None], 'b': {'k': 'v\tw'}},
    'NULL::int': None,
}


def same(found, expected):
    assert found == expected, f'{found!r} is not {expected!r}'


def refusal(connection, sql, parameters=None):
    try:
        connection.execute(sql, parameters)
    except psycopg.Error as error:
        return error
    raise AssertionError(f'{sql} has passed')


def values():
    connection = psycopg.connect(url, autocommit=True)
    for binary in (False, True):
        row = connection.execute('select ' + ', '.join(VALUES), binary=binary).fetchone()
        same(list(row), list(VALUES.values()))
        same(str(row[4]), '-12345678901234567890.000100')
    plain = [value for value in VALUES.values() if not isinstance(value, dict) and value != 2**127 - 1]
    for mark in ('%t', '%b'):
        same(list(connection.execute('select ' + ', '.join([mark] * len(plain)), plain).fetchone()), plain)
        same(connection.execute(f'select {mark}, {mark}', [Decimal('inf'), Decimal('-inf')]).fetchone(), (math.inf, -math.inf))
        same(connection.execute(f'select 2 = any({mark}), len({mark})', [[1, 2], [dt.date.min, None]]).fetchone(), (True, 2))
    same(connection.execute("select 'York' = any(%s), 'York' in %s", [['York', 'a,b'], ['Yorkshire']]).fetchone(), (True, False))
    same(connection.execute("select %(l)s is null or 'a' = any(%(l)s::text[])", {'l': None}).fetchone(), (True,))
    with connection.transaction():
        connection.execute("set local statement_timeout = '9s'")
    same(connection.execute('show statement_timeout').fetchone(), ('0',))


def cursors():
    connection = psycopg.connect(url)
    for binary in (False, True):
        with connection.cursor('numbers', binary=binary) as cursor:
            cursor.execute("select i, repeat('x', i %% 50) from range(%s) t(i)", [30_000])
            same(cursor.fetchmany(2), [(0, ''), (1, 'x')])
            cursor.scroll(10)
            same(sum(i for i, _ in cursor), sum(range(12, 30_000)))
    # The sixth run is prepared.
    for n in range(8):
        same(connection.execute(f'select count(*) from {TABLE} where _offset < %s', [n]).fetchone(), (n,))
    same(connection.execute(f'select count(*) from {TABLE} where eventTime > %s', ['2020-01-01']).fetchone(), (600,))


def failures():
    connection = psycopg.connect(url)
    error = refusal(connection, f"select 'é😀',\n  fareAmont from {TABLE}")
    same((error.sqlstate, error.diag.statement_position), ('42601', '16'))
    assert isinstance(refusal(connection, 'select 1'), errors.InFailedSqlTransaction)
    connection.rollback()
    connection.autocommit = True
    assert isinstance(refusal(connection, f'delete from {TABLE}'), errors.ReadOnlySqlTransaction)
    assert isinstance(refusal(connection, "from read_text('/etc/hostname')"), errors.ReadOnlySqlTransaction)
    assert isinstance(refusal(connection, "select * from pg_class, read_text('/etc/hostname')"), errors.ReadOnlySqlTransaction)
    assert isinstance(refusal(connection, 'from nothing'), errors.UndefinedTable)
    assert isinstance(refusal(connection, 'begin isolation level repeatable read'), errors.FeatureNotSupported)

    error = refusal(connection, f'from {TABLE} where eventType = any(%s)', [['STARTED', 'complete']])
    same(error.diag.message_primary, "eventType is never 'complete'")
    same(refusal(connection, 'select %s', [10**40]).diag.message_primary.split()[0], '$1')
    same(refusal(connection, 'select $2').diag.message_primary, 'the query has $2 but no $1')

    forever = 'select sum(hash(i)) from range(1000000000000000) t(i)'
    ended = threading.Event()

    def cancel():
        while not ended.wait(0.1):
            connection.cancel()

    canceller = threading.Thread(target=cancel)
    canceller.start()
    assert isinstance(refusal(connection, forever), errors.QueryCanceled)
    ended.set()
    canceller.join()
    connection.execute("set statement_timeout = '200ms'")
    error = refusal(connection, forever)
    same((error.sqlstate, error.diag.message_primary), ('57014', 'the query was cancelled by statement_timeout'))
    connection.execute('reset statement_timeout')
    same(connection.execute('select 1').fetchone(), (1,))


def zones():
    day = "select date_trunc('day', timestamptz '2026-07-01 23:00:00+00')"
    # The query is the same each time, so a result that was shared among zones would show.
    for zone, offset_hours, start in [
        ('UTC', 0, (7, 1, 0)),
        ('asia/tokyo', 9, (7, 1, 15)),
        ('America/New_York', -4, (7, 1, 4)),
        ('-7', -7, (7, 1, 7)),
        # JDBC sends a JVM's GMT+05:30 like this, since PostgreSQL counts such offsets to the west.
        ('GMT-05:30', 5.5, (7, 1, 18, 30)),
    ]:
        connection = psycopg.connect(url, options=f'-c timezone={zone}', autocommit=True)
        for binary in (False, True):
            same(connection.execute(day, binary=binary).fetchone(), (dt.datetime(2026, *start, tzinfo=UTC),))
        text = connection.execute(day).pgresult.get_value(0, 0).decode()
        same(dt.datetime.fromisoformat(text).utcoffset(), dt.timedelta(hours=offset_hours))

    connection = psycopg.connect(url, options='--TimeZone=America/New_York -c statement_timeout=9s')
    same(connection.execute('show statement_timeout').fetchone(), ('9s',))
    # New York's clocks skip the first, and show the same time at the other two.
    times = [dt.datetime(2026, 3, 8, 2, 30), *(dt.datetime(2026, 11, 1, hour, 30, tzinfo=UTC) for hour in (5, 6))]
    for mark in ('%t', '%b'):
        for binary in (False, True):
            skipped, *repeated = connection.execute(f'select {mark}, {mark}, {mark}', times, binary=binary).fetchone()
            same([skipped, *(time.astimezone(UTC) for time in repeated)], times)

    def zone_is(name):
        same(connection.info.parameter_status('TimeZone'), name)
        for sql in ('show time zone', "select current_setting('TimeZone')"):
            same(connection.execute(sql).fetchone(), (name,))

    connection.execute("set time zone 'Asia/Tokyo'")
    zone_is('Asia/Tokyo')
    connection.rollback()
    zone_is('America/New_York')
    connection.execute("set timezone to 'Europe/Oslo'")
    connection.execute("set local time zone interval '+05:30' hour to minute")
    zone_is('GMT-05:30')
    connection.commit()
    zone_is('Europe/Oslo')
    connection.execute('reset all')
    zone_is('America/New_York')
    connection.commit()
    connection.autocommit = True
    for zone in ('BST', 'CET', 'Mars/Olympus', '+99'):
        assert isinstance(refusal(connection, f"set time zone '{zone}'"), errors.InvalidParameterValue)
    assert 'BST' in str(refusal(connection, "select '2026-06-01 12:00:00 BST'::timestamptz"))


def settings():
    connection = psycopg.connect(url, autocommit=True)
    warnings = []
    connection.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    for setting in ("timzone = 'Asia/Tokyo'", 'integer_division = true', 'lock_timeout = 0', "app.user = 'a'", "timezone = 'Japan'"):
        connection.execute(f'set {setting}')
    same(warnings, ['the setting timzone has no effect here', 'the setting integer_division has no effect here'])
    for what, zone in (('plans', 'Japan'), ('all', 'UTC')):
        connection.execute(f'discard {what}')
        same(connection.execute('show timezone').fetchone(), (zone,))


def reflection():
    import pandas, sqlalchemy

    engine = sqlalchemy.create_engine(url.replace('postgresql:', 'postgresql+psycopg:'))
    inspector = sqlalchemy.inspect(engine)
    same(sorted(inspector.get_table_names()), [TABLE, f'{TABLE}_rejects'])
    assert 'ride_latest' in inspector.get_view_names()
    columns = {column['name']: column for column in inspector.get_columns(TABLE)}
    same([str(columns[name]['type']) for name in ('driverId', 'durationMins', 'sharedRideAttributes')], ['TEXT', 'INTEGER', 'JSON'])
    same((columns['driverId']['nullable'], columns['fareAmount']['comment']), (False, 'NULL until the ride is completed'))
    frame = pandas.read_sql_table(TABLE, engine)
    same((len(frame), str(frame.eventTime.dt.tz)), (600, 'UTC'))
    assert 'passengerCount' in frame.sharedRideAttributes.dropna().iloc[0]
    view = sqlalchemy.Table('ride_latest', sqlalchemy.MetaData(), autoload_with=engine)
    same(len(pandas.read_sql(view.select().where(view.c.state == 'COMPLETED').limit(3), engine)), 3)


def described():
    """asyncpg asks for a statement's types before it has values, and then sends and takes only binary."""
    import asyncpg

    async def main():
        connection = await asyncpg.connect(url)
        sql = f'select count(*) as n from {TABLE} where _offset < $1 and eventTime > $2 and cityId <> $3'
        same(await connection.fetchval(sql, 5, dt.datetime(2020, 1, 1, tzinfo=UTC), ''), 5)
        same(await connection.fetchval("select 'a' = any($1)", ['a']), True)
        same(await connection.fetchval('select 2 = any($1::int[])', [1, 2]), True)
        count = f'select count(*) from {TABLE} where '
        same(await connection.fetchval(count + '_offset = any($1) and _offset > $2', [1, 2, 3, None, 2**62], 1), 2)
        same(await connection.fetchval(count + '_offset <> all($1)', list(range(5, 5000))), 5)
        same(await connection.fetchval(count + '_offset in $1', []), 0)
        times = [row[0] for row in await connection.fetch(f'select eventTime from {TABLE} where _offset < 3')]
        same(await connection.fetchval(count + '_offset < 9 and eventTime = any($1)', times), 3)
        same(await connection.fetchval('select sum(n) from unnest($1::double[]) t(n)', [0.5, 0.25]), 0.75)
        same(await connection.fetchval(f'select 1 from {TABLE} having sum(_offset) > $1', 5), 1)
        same(len(await connection.fetchrow(f'pivot (select rideType from {TABLE}) on rideType using count(*)')), 3)
        async with connection.transaction():
            same([row[0] async for row in connection.cursor('from range(5)', prefetch=2)], [0, 1, 2, 3, 4])
        # A pool resets each connection that it takes back.
        async with asyncpg.create_pool(url, min_size=1, max_size=1) as pool:
            await pool.execute("set time zone 'Asia/Tokyo'")
            same(await pool.fetchval('show timezone'), 'UTC')

    asyncio.run(main())


globals()[name]()
print('passed')
