replication = declare_dependency(
  link_with: static_library(
    'replication',
    files(
      'apply.c',
      'cursors.c',
      'follower.c',
      'relay.c',
      'replication.c',
    ),
    dependencies: engine,
  ),
  dependencies: engine,
)
