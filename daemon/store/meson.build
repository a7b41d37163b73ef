store = declare_dependency(
  link_with: static_library(
    'store',
    files(
      'backup.c',
      'buffered_wal.c',
      'database.c',
      'erase.c',
      'folder.c',
      'journal.c',
      'ledger.c',
      'open.c',
      'points.c',
      'read.c',
      'room.c',
      'transaction.c',
      'write.c',
      'writer.c',
    ),
    dependencies: [daemon_base, proto, sqlite],
  ),
  dependencies: [daemon_base, proto, sqlite],
)
