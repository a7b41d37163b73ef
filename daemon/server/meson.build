embedded = []
foreach name, sources : {'page_assets': page, 'openapi_assets': files('http/schemas.json')}
  embedded += custom_target(input: sources, output: name + '.c', command: [embed, name, '@INPUT@'], capture: true)
endforeach

server_needs = [replication, curve, gnutls, inih, libuv, microhttpd, systemd, tokens, yajl, zmq]
server = declare_dependency(
  link_with: static_library(
    'server',
    embedded,
    files(
      'access/allow_list.c',
      'config.c',
      'flags.c',
      'http/admission.c',
      'http/events.c',
      'http/exchange.c',
      'http/handshakes.c',
      'http/http.c',
      'http/json_bodies.c',
      'http/linger.c',
      'http/listener.c',
      'http/metrics.c',
      'http/openapi.c',
      'http/responses.c',
      'http/routes.c',
      'http/tls.c',
      'json/reader.c',
      'json/writer.c',
      'listen.c',
      'loop.c',
      'cgroups.c',
      'notify.c',
      'options.c',
      'publish/outbox.c',
      'publish/patterns.c',
      'publish/publisher.c',
      'publish/subscriptions.c',
      'publish/watches.c',
      'server.c',
      'zmq/gate.c',
      'zmq/intake.c',
      'zmq/replies.c',
      'zmq/sockets.c',
    ),
    dependencies: server_needs,
  ),
  dependencies: server_needs,
)
