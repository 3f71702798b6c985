-- The stored schema. docs/trace-format.md describes it and the blobs.
-- Times are integer nanoseconds from the start of the trace.

-- Facts about the trace as a whole, such as finished, end_ns and wall_start_ns.
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE processes (
    id INTEGER PRIMARY KEY,
    pid INTEGER NOT NULL,
    name TEXT NOT NULL,
    ts INTEGER NOT NULL,
    end_ts INTEGER,
    ending TEXT,         -- 'exit 0', 'signal 11 (SIGSEGV)', 'exec', 'stopped'; NULL if unknown
    descriptor_map BLOB  -- of a merged process: the id here of each id in its blobs
);

CREATE TABLE threads (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    tid INTEGER NOT NULL,  -- 0 for a named track
    name TEXT NOT NULL,
    ts INTEGER NOT NULL DEFAULT 0,
    end_ts INTEGER NOT NULL DEFAULT 0,
    depths INTEGER NOT NULL DEFAULT 0,
    blocks INTEGER NOT NULL DEFAULT 0,
    points INTEGER NOT NULL DEFAULT 0,
    -- The pages that are stored; a flight recording drops the oldest.
    first_block_page INTEGER NOT NULL DEFAULT 0,
    end_block_page INTEGER NOT NULL DEFAULT 0,
    first_point_page INTEGER NOT NULL DEFAULT 0,
    end_point_page INTEGER NOT NULL DEFAULT 0,
    next_ordinal INTEGER NOT NULL DEFAULT 0,
    closed INTEGER NOT NULL DEFAULT 0  -- it gets no more pages
);

-- A thread's context switches or samples, which are stored like a thread of their own.
CREATE TABLE layer_threads (
    id INTEGER PRIMARY KEY,  -- from 2^30, with gaps
    process INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    tid INTEGER NOT NULL,
    name TEXT NOT NULL,
    ts INTEGER NOT NULL DEFAULT 0,
    end_ts INTEGER NOT NULL DEFAULT 0,
    depths INTEGER NOT NULL DEFAULT 0,
    blocks INTEGER NOT NULL DEFAULT 0,
    points INTEGER NOT NULL DEFAULT 0,
    first_block_page INTEGER NOT NULL DEFAULT 0,
    end_block_page INTEGER NOT NULL DEFAULT 0,
    first_point_page INTEGER NOT NULL DEFAULT 0,
    end_point_page INTEGER NOT NULL DEFAULT 0,
    next_ordinal INTEGER NOT NULL DEFAULT 0,
    closed INTEGER NOT NULL DEFAULT 0,
    layer INTEGER NOT NULL  -- 1 switches, 2 samples
);

-- Rows of frames, spans and flows, made from the threads' points when the trace is finished.
-- Each is stored like a thread, and their ids go on from the threads'.
CREATE TABLE lanes (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    descriptor INTEGER NOT NULL,
    row INTEGER NOT NULL,
    reach INTEGER NOT NULL,  -- not 0 for a pile, whose blocks are instants at the ends of things
    ts INTEGER NOT NULL,
    end_ts INTEGER NOT NULL,
    blocks INTEGER NOT NULL,
    pages INTEGER NOT NULL
);

CREATE TABLE descriptors (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- block, event, marker, counter, arg, wait, frame, span and so on
    name TEXT NOT NULL,
    file TEXT NOT NULL,
    line INTEGER NOT NULL,
    color INTEGER,  -- 0xRRGGBB; NULL if the site gave none
    enabled INTEGER NOT NULL,  -- this and mode are the latest
    unit TEXT,
    mode TEXT NOT NULL  -- on, off, on-without-children, off-with-children, forced and so on
);

-- Each change to a descriptor's mode while the program ran.
CREATE TABLE flag_changes (
    ts INTEGER NOT NULL,
    descriptor INTEGER,  -- NULL for a rule that matched none that had run by then
    mode TEXT NOT NULL,
    previous TEXT,
    rule TEXT  -- the glob; NULL if the one descriptor was chosen
);

-- Stretches in which recording was paused.
CREATE TABLE pauses (
    pid INTEGER,  -- NULL for every process
    ts INTEGER NOT NULL,
    end_ts INTEGER  -- NULL while it lasts
);
CREATE UNIQUE INDEX pause_starts ON pauses (pid, ts);


CREATE TABLE environment (
    pid INTEGER,  -- NULL for a fact about the whole trace
    section TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL
);
CREATE UNIQUE INDEX environment_keys ON environment (ifnull(pid, 0), section, key);

CREATE TABLE benchmarks (
    name TEXT PRIMARY KEY,
    failure TEXT,  -- NULL if it ran well
    traced_iterations INTEGER NOT NULL,
    skipped TEXT,     -- why it did not run
    threads INTEGER,  -- NULL means 1
    bytes REAL,       -- handled by one iteration
    items REAL,
    pairing TEXT      -- equal in the two traces of one `kymo ab`
);

-- In the order they were taken. Samples of one process share a pid, and every figure covers all the
-- iterations. What is unknown is NULL.
CREATE TABLE benchmark_samples (
    benchmark TEXT NOT NULL,
    pid INTEGER NOT NULL,
    iterations INTEGER NOT NULL,
    dur INTEGER NOT NULL,
    ts INTEGER,
    cpu_dur INTEGER,       -- of all threads
    stolen_dur INTEGER,    -- the part of dur in which other programs had the CPU
    instructions INTEGER,  -- counted by callgrind; dur then means nothing
    pair INTEGER           -- from `kymo ab`: the same number in both traces
);

-- What a process's samples are judged against: the times of fixed workloads that ran between them,
-- which tell how fast the machine was, the memory that it held, and its times with cold caches.
CREATE TABLE benchmark_references (
    benchmark TEXT NOT NULL,
    pid INTEGER NOT NULL,
    name TEXT NOT NULL,
    value INTEGER NOT NULL  -- nanoseconds, unless the name ends in 'kilobytes'
);

-- Figures that an imported result gave beside its times. A counter has a row for each repetition.
CREATE TABLE benchmark_metrics (
    benchmark TEXT NOT NULL,
    name TEXT NOT NULL,
    value REAL NOT NULL,
    unit TEXT,                -- 'ns', 'bytes', 'ratio', 'per second' or NULL
    summary INTEGER NOT NULL  -- 1 for a mean or the like of the benchmark's own times
);

-- A perf event's count over all the iterations of the sample that has this pid and ts.
CREATE TABLE benchmark_counts (
    benchmark TEXT NOT NULL,
    pid INTEGER NOT NULL,
    ts INTEGER,
    iterations INTEGER NOT NULL,
    event TEXT NOT NULL,
    value INTEGER NOT NULL,
    estimated INTEGER NOT NULL  -- scaled, since events took turns on the hardware
);

CREATE TABLE losses (
    pid INTEGER,
    tid INTEGER,  -- NULL if the loss is not one thread's
    ts INTEGER NOT NULL,
    count INTEGER NOT NULL,
    reason TEXT NOT NULL,
    dur INTEGER NOT NULL
);

-- Which event, marker and counter descriptors each thread used.
CREATE TABLE series (
    descriptor INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    PRIMARY KEY (descriptor, thread)
) WITHOUT ROWID;

-- Level 0 is a page. A node of level L summarises pages seq * 4^L up to (seq + 1) * 4^L.
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    thread INTEGER NOT NULL,
    stream INTEGER NOT NULL,  -- 0 blocks, 1 points
    level INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    ts INTEGER NOT NULL,
    end_ts INTEGER NOT NULL,
    count INTEGER NOT NULL,
    first_ordinal INTEGER NOT NULL,
    open_before INTEGER NOT NULL,  -- the innermost block open at ts, or -1
    open_after INTEGER NOT NULL,   -- and at end_ts
    grain INTEGER NOT NULL,        -- the widest stretch that runs merges
    runs BLOB NOT NULL,
    data BLOB  -- a page's records, or a higher node's totals
);
CREATE UNIQUE INDEX node_places ON nodes (thread, stream, level, seq);

-- Blocks that do not begin and end in one page.
CREATE TABLE long_blocks (
    thread INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    descriptor INTEGER NOT NULL,
    ts INTEGER NOT NULL,
    end_ts INTEGER,  -- NULL while it is open
    children_dur INTEGER NOT NULL,
    unfinished INTEGER NOT NULL,
    text TEXT,
    PRIMARY KEY (thread, ordinal)
) WITHOUT ROWID;

CREATE TABLE long_args (
    thread INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (thread, ordinal, seq)
) WITHOUT ROWID;

-- The whole trace's totals, written when it is finished.
CREATE TABLE totals (
    descriptor INTEGER PRIMARY KEY,
    count INTEGER NOT NULL,
    total_dur INTEGER NOT NULL,
    self_dur INTEGER NOT NULL,
    sum_dur INTEGER NOT NULL,
    min_dur INTEGER NOT NULL,
    max_dur INTEGER NOT NULL
);

CREATE TABLE paths (
    id INTEGER PRIMARY KEY,
    parent_id INTEGER,
    descriptor INTEGER,  -- NULL for the root
    name TEXT,
    count INTEGER NOT NULL,
    total_dur INTEGER NOT NULL,
    self_dur INTEGER NOT NULL,
    folded_dur INTEGER NOT NULL
);
