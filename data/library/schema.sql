-- Paths are BLOBs, since a file's name need not be text.

CREATE TABLE library (
    identity TEXT NOT NULL,  -- tells it from one that was made anew in the same folder
    edition INTEGER NOT NULL DEFAULT 0  -- rises with each change
);
INSERT INTO library (identity) VALUES (hex(randomblob(16)));

-- A `kind` is picture or speech.
CREATE TABLE encoders (kind TEXT PRIMARY KEY, identity TEXT NOT NULL) WITHOUT ROWID;

-- The paths that were given to `index`.
CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    volume TEXT NOT NULL,
    mount BLOB NOT NULL,
    path BLOB NOT NULL,  -- from the volume's root
    last_path BLOB NOT NULL,  -- on this machine, when it was last seen
    drive BLOB NOT NULL,
    UNIQUE (volume, path)
);

-- One row for each content, however many copies there are.
CREATE TABLE videos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    content TEXT NOT NULL UNIQUE,  -- the hash of the file's bytes
    duration_seconds REAL NOT NULL,
    recorded_at REAL,  -- in seconds since 1970, if the file says
    picture_recipe TEXT NOT NULL,  -- a hash of the options and stage versions
    picture_bytes INTEGER NOT NULL,
    speech_recipe TEXT NOT NULL DEFAULT '',  -- empty until it has been listened to
    speech_bytes INTEGER NOT NULL DEFAULT 0,
    subtitles TEXT NOT NULL DEFAULT ''  -- a hash of the subtitle files that were read with it
);

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    video INTEGER REFERENCES videos,  -- NULL if it could not be analysed
    volume TEXT NOT NULL,
    mount BLOB NOT NULL,
    path BLOB NOT NULL,
    last_path BLOB NOT NULL,
    drive BLOB NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    changed_ns INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    sidecars TEXT NOT NULL DEFAULT '',  -- the signature of the subtitle files beside it
    failure TEXT NOT NULL DEFAULT '',
    is_unreadable INTEGER NOT NULL DEFAULT 0,  -- so it is not tried again until it changes
    missing_since REAL  -- it is kept for a while, in case it turns up elsewhere
);
CREATE UNIQUE INDEX files_by_place ON files (volume, path) WHERE missing_since IS NULL;
CREATE INDEX files_by_folder ON files (folder);
CREATE INDEX files_by_video ON files (video, missing_since);
CREATE INDEX files_by_size ON files (size, fingerprint);

-- A `record` is a dataclass, as packing.py writes it.
CREATE TABLE outlines (
    video INTEGER PRIMARY KEY REFERENCES videos ON DELETE CASCADE,
    headers BLOB NOT NULL,
    record BLOB NOT NULL
);

CREATE TABLE vectors (
    video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    number INTEGER NOT NULL,
    block BLOB NOT NULL,  -- as vectors.py writes it
    PRIMARY KEY (video, number)
);

CREATE TABLE stills (
    video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    number INTEGER NOT NULL,
    webp BLOB NOT NULL,
    PRIMARY KEY (video, number)
);

CREATE TABLE passages (
    video INTEGER PRIMARY KEY REFERENCES videos ON DELETE CASCADE,
    record BLOB NOT NULL
);

-- A row's id is its video's.
CREATE VIRTUAL TABLE terms USING fts5 (text, tokenize = "ascii tokenchars '.+#'");
CREATE TRIGGER terms_go_with_passages AFTER DELETE ON passages BEGIN
    DELETE FROM terms WHERE rowid = old.video;
END;

-- The columns are those of `Sketch`. Ids only rise, so a reader can ask for what is new.
CREATE TABLE sketches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    kind TEXT NOT NULL,
    centres BLOB NOT NULL,
    centre_scales BLOB NOT NULL,
    counts BLOB NOT NULL,
    signs BLOB NOT NULL,
    sign_scales BLOB NOT NULL,
    bonuses BLOB NOT NULL,
    UNIQUE (video, kind)
);
CREATE INDEX sketches_by_kind ON sketches (kind, id, video);
