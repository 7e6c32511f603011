CREATE TABLE accounts (id TEXT PRIMARY KEY, tier TEXT, security_code TEXT);
CREATE TABLE orders (id TEXT PRIMARY KEY, account_id TEXT, item TEXT, amount INTEGER, status TEXT);
CREATE TABLE tickets (id INTEGER PRIMARY KEY, account_id TEXT, order_id TEXT, escalated INTEGER DEFAULT 0);
CREATE TABLE refunds (order_id TEXT, amount INTEGER, ticket_id INTEGER);

INSERT INTO accounts VALUES
    ('acct-1', 'basic',    '4821'),
    ('acct-2', 'plus',     '7305'),
    ('acct-3', 'business', '9164');

INSERT INTO orders VALUES
    ('FW-101', 'acct-1', 'headlamp',       35, 'delivered'),
    ('FW-102', 'acct-1', 'tent',          420, 'delivered'),
    ('FW-103', 'acct-1', 'water filter',   48, 'refunded'),
    ('FW-104', 'acct-1', 'rain jacket',   130, 'on its way'),
    ('FW-201', 'acct-2', 'camp stove',     89, 'delivered'),
    ('FW-202', 'acct-2', 'kayak',         760, 'delivered'),
    ('FW-203', 'acct-2', 'compass',        22, 'refunded'),
    ('FW-204', 'acct-2', 'sleeping bag',  175, 'on its way'),
    ('FW-205', 'acct-2', 'daypack',        64, 'charged twice'),
    ('FW-301', 'acct-3', 'climbing rope', 200, 'delivered'),
    ('FW-302', 'acct-3', 'canopy',        201, 'delivered'),
    ('FW-303', 'acct-3', 'lantern',        54, 'refunded'),
    ('FW-304', 'acct-3', 'cooler',        145, 'on its way');
