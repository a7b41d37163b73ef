/* The paths, their fields and the rights that they need come from the descriptors of the operations and the
 * settings. schemas.json adds the shapes of nested values, and of the replies. The description is put
 * together as msgpack, like any other reply. */
#include "daemon/server/http/routes.h"

#include "daemon/server/http/json_bodies.h"
#include "daemon/server/json/json.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>

static void put_text(fields *map, const char *key, const char *text) {
    pack_text(field(map, key), span_of(text));
}

/* Copies the members of one of the maps of schemas.json. */
static void put_members(fields *map, const object *source) {
    assert(source != NULL);
    for (uint32_t i = 0; i < source->via.map.size; i++) {
        char key[MAX_NAME_BYTES];
        span given = object_span(&source->via.map.ptr[i].key);
        snprintf(key, sizeof key, "%.*s", (int)given.size, given.data);
        pack_object(field(map, key), &source->via.map.ptr[i].val);
    }
}

static fields open_shape(buffer *out, const char *name, bool allows_null, const object *parts) {
    fields schema = fields_open(out);
    put_members(&schema, object_get(object_get(parts, allows_null ? "shapes or null" : "shapes"), name));
    return schema;
}

static void pack_reference(buffer *out, const char *kind, span name) {
    char path[MAX_NAME_BYTES];
    fields reference = fields_open(out);
    snprintf(path, sizeof path, "#/components/%s/%.*s", kind, (int)name.size, name.data);
    put_text(&reference, "$ref", path);
}

static void pack_words(buffer *out, const char *const *words) {
    size_t count = 0;
    while (words[count] != NULL)
        count++;
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_text(out, span_of(words[i]));
}

static void put_range(fields *schema, const setting *s) {
    if (s->type == SETTING_NUMBER || s->type == SETTING_COUNT) {
        pack_double(field(schema, "minimum"), s->least);
        pack_double(field(schema, "maximum"), s->most);
    }
}

/* Several algorithms may have a setting of one name, each with a default and a range of its own. */
static void put_algorithms_setting(fields *schema, const setting *first) {
    setting widest = *first;
    scoped_buffer help = {0};
    for (const algorithm *const *a = algorithms; *a != NULL; a++) {
        const setting *own = algorithm_parameter(algorithm_fullest(*a), span_of(first->name));
        if (own == NULL)
            continue;
        buffer_printf(&help, "%sFor %s: %s.", help.size > 0 ? " " : "", (*a)->name,
                      setting_describe(own).text);
        widest.least = fmin(widest.least, own->least);
        widest.most = fmax(widest.most, own->most);
    }
    put_text(schema, "description", buffer_text(&help));
    put_range(schema, &widest);
}

static void put_common_setting(fields *schema, const setting *s) {
    if (s == &setting_algorithm) {
        put_text(schema, "default", s->default_text);
        for (const task *const *t = tasks; *t != NULL; t++) {
            char key[MAX_NAME_BYTES];
            snprintf(key, sizeof key, "x-%s", (*t)->form->name);
            algorithms_pack_names(field(schema, t == tasks ? "enum" : key), (*t)->objective);
        }
        return;
    }
    put_text(schema, "description", setting_describe(s).text);
    put_range(schema, s);
}

static void put_setting(fields *properties, const setting *s, bool allows_null, const object *parts) {
    static const char *const shapes[] = {
        [SETTING_NUMBER] = "number", [SETTING_COUNT] = "count", [SETTING_SWITCH] = "switch",
        [SETTING_WORD] = "word",     [SETTING_NAME] = "word",   [SETTING_LABEL] = "label",
        [SETTING_LABELS] = "labels", [SETTING_PAIRS] = "pairs", [SETTING_NAMES] = "names",
        [SETTING_MAP] = "map"};
    fields schema = open_shape(field(properties, s->name), shapes[s->type], allows_null, parts);
    if (s->type == SETTING_WORD)
        pack_words(field(&schema, "enum"), s->words);
    if (settings_find_common(span_of(s->name)) != NULL)
        put_common_setting(&schema, s);
    else
        put_algorithms_setting(&schema, s);
}

/* A reply lists the classes even if they are open, so its schema has them already. */
static void put_all_settings(fields *properties, bool is_reply, const object *parts) {
    setting_walk walk = {0};
    for (const setting *s; (s = settings_next(&walk)) != NULL;)
        if (!is_reply || s->type != SETTING_LABELS)
            put_setting(properties, s, false, parts);
}

/* Opens the properties of an object that takes no others, and adds the operation's `more_keys`. */
static fields open_properties(fields *schema, const operation *op, const object *parts) {
    put_text(schema, "type", "object");
    pack_bool(field(schema, "additionalProperties"), false);
    fields properties = fields_open(field(schema, "properties"));
    for (const char *const *key = op->more_keys; key != NULL && *key != NULL; key++) {
        const object *part = object_get(object_get(parts, "parts of an example"), *key);
        if (part != NULL)
            pack_reference(field(&properties, *key), "schemas", object_span(part));
        else
            put_setting(&properties, settings_find(span_of(*key)), true, parts);
    }
    return properties;
}

static void put_field(fields *properties, const operation *op, const request_field *which,
                      const object *parts) {
    static const char *const shapes[TYPE_OTHER + 1] = {
        [TYPE_SWITCH] = "switch", [TYPE_COUNT] = "count", [TYPE_SWITCH_OR_COUNT] = "switch or count",
        [TYPE_TEXT] = "word",     [TYPE_NAME] = "name",   [TYPE_BYTES] = "bytes",
        [TYPE_EXAMPLES] = "list"};
    const char *shape = shapes[which->type] ? shapes[which->type] : which->shape;
    fields schema = open_shape(field(properties, which->name), shape, which->allows_nil, parts);
    if (which->help != NULL)
        put_text(&schema, "description", which->help);
    if (which->most > 0)
        pack_uint(field(&schema, which->type == TYPE_TEXT ? "minLength" : "minimum"), which->least);
    if (which->most > 0 && which->most < 1ULL << 53) /* beyond that, some readers of JSON would round it */
        pack_uint(field(&schema, which->type == TYPE_TEXT ? "maxLength" : "maximum"), which->most);
    if (which->type == TYPE_EXAMPLES) {
        fields example = open_shape(field(&schema, "items"), which->shape, false, parts);
        open_properties(&example, op, parts);
    }
}

static void put_requirements(fields *schema, const operation *op) {
    size_t count = 0;
    fields needs = fields_open(field(schema, "dependentRequired"));
    EACH_FIELD (each, op) {
        count += each->is_required && !each->only_without;
        if (each->needs[0] != NULL)
            pack_words(field(&needs, each->name), each->needs);
    }
    pack_array(field(schema, "required"), count);
    EACH_FIELD (each, op)
        if (each->is_required && !each->only_without)
            pack_text(schema->out, span_of(each->name));
}

static void put_request_schema(fields *media, const operation *op, const object *parts) {
    const object *note = object_get(object_get(parts, "notes on requests"), op->name);
    fields schema = fields_open(field(media, "schema"));
    if (note != NULL)
        pack_object(field(&schema, "description"), note);
    if (op->fields != NULL)
        put_requirements(&schema, op);
    fields properties = open_properties(&schema, op, parts);
    EACH_FIELD (each, op)
        put_field(&properties, op, each, parts);
    if (op->traits & TAKES_SETTINGS)
        put_all_settings(&properties, false, parts);
    open_shape(field(&properties, "id"), "id", false, parts);
}

/* In schemas.json a reply is a list: the name of the schema that it extends, and then any properties that it
 * adds. */
static void put_reply_schema(fields *media, const operation *op, const object *parts) {
    msgpack_object_array reply = object_get(object_get(parts, "replies"), op->name)->via.array;
    fields schema = fields_open(field(media, "schema"));
    pack_array(field(&schema, "allOf"), 1);
    pack_reference(schema.out, "schemas", object_span(&reply.ptr[0]));
    put_text(&schema, "type", "object");
    pack_bool(field(&schema, "unevaluatedProperties"), false);
    fields properties = fields_open(field(&schema, "properties"));
    if (reply.size > 1)
        put_members(&properties, &reply.ptr[1]);
    if (span_is(object_span(&reply.ptr[0]), "Settings"))
        put_all_settings(&properties, true, parts);
}

/* Opens the map that says what a JSON body of a request or a response holds. */
static fields open_json_content(fields *body) {
    fields content = fields_open(field(body, "content"));
    return fields_open(field(&content, JSON_TYPE));
}

static void put_responses(fields *about, const operation *op, const object *parts) {
    fields responses = fields_open(field(about, "responses"));
    pack_reference(field(&responses, "default"), "responses", span_of("Error"));
    fields success = fields_open(field(&responses, "200"));
    put_text(&success, "description", "It is done");
    fields media = open_json_content(&success);
    put_reply_schema(&media, op, parts);
}

static void put_operation(fields *path, const char *method, const operation *op, const object *parts) {
    char text[MAX_NAME_BYTES] = "";
    for (size_t i = 0; method[i] != '\0'; i++)
        text[i] = (char)tolower(method[i]);
    fields about = fields_open(field(path, text));
    put_text(&about, "operationId", op->name);
    put_text(&about, "summary", op->help);
    if (op->rights != 0) {
        snprintf(text, sizeof text, "A token needs the right `%s`.", rights_first_name(op->rights));
        put_text(&about, "description", text);
    }
    if (strcmp(method, "POST") == 0 || strcmp(method, "PUT") == 0) {
        fields body = fields_open(field(&about, "requestBody"));
        fields media = open_json_content(&body);
        put_request_schema(&media, op, parts);
    }
    put_responses(&about, op, parts);
}

static fields open_path(fields *paths, const char *name, bool has_model, const object *parts) {
    fields path = fields_open(field(paths, name));
    if (has_model)
        put_members(&path, object_get(parts, "path of a model"));
    return path;
}

static void put_resource(fields *paths, bool has_model, const object *parts) {
    fields path = open_path(paths, has_model ? MODELS_PATH "/{model}" : MODELS_PATH, has_model, parts);
    for (const operation *op = operations; op < operations + operation_count; op++) {
        const resource_route *route = resource_route_of(op);
        if (route != NULL && route->has_model == has_model)
            put_operation(&path, route->method, op, parts);
    }
}

static void pack_description(const object *parts, buffer *out) {
    fields top = fields_open(out);
    put_text(&top, "openapi", "3.1.0");
    fields info = fields_open(field(&top, "info"));
    put_members(&info, object_get(parts, "info"));
    put_text(&info, "version", PERCEPT_VERSION);
    fields paths = fields_open(field(&top, "paths"));
    put_resource(&paths, false, parts);
    put_resource(&paths, true, parts);
    for (const operation *op = operations; op < operations + operation_count; op++) {
        char name[MAX_NAME_BYTES];
        if (resource_route_of(op) != NULL)
            continue;
        snprintf(name, sizeof name, MODELS_PATH "/{model}/%s", op->name);
        fields path = open_path(&paths, name, true, parts);
        put_operation(&path, "POST", op, parts);
    }
    put_members(&paths, object_get(parts, "other paths"));
    put_members(&top, object_get(parts, "end"));
}

void openapi_write(buffer *out) {
    span json = {(const char *)openapi_assets[0].data, openapi_assets[0].size};
    scoped_buffer packed_parts = {0};
    scoped_buffer description = {0};
    scoped_unpacker u = {0};
    object parts;
    fault f;
    bool ok = json_to_message(span_of(""), span_of(""), json, &packed_parts, &f) &&
              unpack_map(&u, buffer_span(&packed_parts), MAX_ITEMS, &parts, &f);
    if (ok)
        pack_description(&parts, &description);
    if (ok && !description.failed)
        json_write(buffer_span(&description), out);
    else
        out->failed = true;
}
