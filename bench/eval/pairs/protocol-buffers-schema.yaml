repo: mafintosh/protocol-buffers-schema
commit: b901de0774f80ec00f3b07307a2cf5e13526800c
setup: npm install
check: node test/index.js
interpreter: node -
tasks:
  - id: proto-single-quotes
    kind: one-path
    request: >-
      protoc accepts single-quoted strings, and a vendor's .proto files use them throughout. We throw on syntax =
      'proto3', and the quotes end up in import paths and in the values of option statements. In those three places,
      treat single-quoted strings the same as double-quoted ones.
    fault: >-
      Values inside an option's braces have a parser of their own, which keeps the quotes.
    both:
      parse.js:16,0: |+
        var unquote = function (token) {
          if (/^'.*'$/.test(token)) return token.slice(1, -1)
          return token.replace(/^"+|"+$/gm, '')
        }

      parse.js:306,0: |2
            case "'proto2'":
      parse.js:310,0: |2
            case "'proto3'":
      parse.js:394,1: |2
            return unquote(value)
      parse.js:425,1: |2
                var token = tokens.shift()
                value = parse(token)
      parse.js:429,1: |2
                } else if (token === '{') {
      parse.js:507,1: |2
          var file = unquote(tokens.shift())
      test/index.js:158,0: |

        tape('single-quoted strings', function (t) {
          var source = "syntax = 'proto2'; import 'a/b.proto'; option java_package = 'x.y';" +
            "message A { option (note) = 'true'; option (open) = '{'; }"
          var parsed = schema.parse(source)
          t.same(parsed, schema.parse(source.replace(/'/g, '"')))
          t.same([parsed.syntax, parsed.imports, parsed.options], [2, ['a/b.proto'], { java_package: 'x.y' }])
          t.same(parsed.messages[0].options, { note: 'true', open: '{' })
          t.end()
        })
    right:
      parse.js:445,1: |2
            return unquote(value)
      parse.js:473,3: |2
                var token = tokens.shift()
                value = parse(token)

                if (token === '{') {
    wrong: {}
    heldBack: |
      require('assert').deepStrictEqual(require('./').parse("option (http) = { get: '/v1' };").options.http, { get: '/v1' })

  - id: proto-indent
    kind: unwired-option
    request: >-
      Our style guide indents .proto files with four spaces, and another team uses tabs. Let stringify take a second
      argument, { indent: '    ' }, with the string to use for one level of indentation. It stays two spaces by default.
    fault: >-
      The recursion drops the option, so levels below the first get two spaces.
    both:
      stringify.js:173,1: |
        module.exports = function (schema, opts) {
      README.md:116,3: |
        #### `schema.stringify(schema, [options])`

        Stringifies a parsed schema back into .proto format. `options.indent` is one level of indentation, two spaces by default.
      test/index.js:158,0: |

        tape('stringify with indent', function (t) {
          var parsed = schema.parse('enum E { X = 0; } message A { optional int32 a = 1; } service S { rpc Get (A) returns (A); }')
          var tabbed = schema.stringify(parsed, { indent: '\t' })
          t.ok(tabbed.includes('\n\tX = 0;\n'))
          t.ok(tabbed.includes('\n\toptional int32 a = 1;\n'))
          t.ok(tabbed.includes('\n\trpc Get(A) returns (A);\n'))
          t.same(schema.stringify(parsed, {}), tabbed.replace(/\t/g, '  '))
          t.same(schema.stringify(parsed, { indent: '' }), tabbed.replace(/\t/g, ''))
          t.end()
        })
    right:
      stringify.js:166,3: |
        var indent = function (lvl, step) {
          return function (line) {
            if (Array.isArray(line)) return line.map(indent(lvl + step, step)).join('\n')
      stringify.js:205,1: |2
          var step = opts && typeof opts.indent === 'string' ? opts.indent : '  '
          return result.map(indent('', step)).join('\n')
    wrong:
      stringify.js:166,3: |
        var indent = function (lvl, step) {
          if (typeof step !== 'string') step = '  '
          return function (line) {
            if (Array.isArray(line)) return line.map(indent(lvl + step)).join('\n')
      stringify.js:205,1: |2
          return result.map(indent('', opts && opts.indent)).join('\n')
    heldBack: |
      const { parse, stringify } = require('./')
      require('assert').match(stringify(parse('message A { enum E { X = 0; } }'), { indent: '\t' }), /\n\t\tX = 0;/)

  - id: proto-duplicate-names
    kind: shared-state
    request: >-
      A copy-paste slip gave one of our messages two fields with the same name, and parse() accepted it. Throw an error
      that names the message and the field when a message declares the same field name twice. Members of a oneof count
      as fields of their message.
    fault: >-
      Names are remembered by the message's short name, so two nested messages that are both called Item collide.
    both:
      parse.js:280,0: |2
              checkFieldNames(msg)
      test/index.js:158,0: |

        tape('duplicate field names', function (t) {
          t.throws(function () {
            schema.parse('message A { int32 id = 1; string id = 2; }')
          }, /Duplicate field id in message A/)
          t.throws(function () {
            schema.parse('message A { message B { int32 id = 1; oneof o { string id = 2; } } }')
          }, /Duplicate field id in message B/)
          t.doesNotThrow(function () {
            schema.parse('message A { int32 id = 1; message B { int32 id = 1; int32 constructor = 2; } }')
          })
          t.end()
        })
    right:
      parse.js:16,0: |+
        var checkFieldNames = function (msg) {
          var names = Object.create(null)
          msg.fields.forEach(function (field) {
            if (names[field.name]) throw new Error('Duplicate field ' + field.name + ' in message ' + msg.name)
            names[field.name] = true
          })
        }

    wrong:
      parse.js:16,0: |+
        var declared = null

        var checkFieldNames = function (msg) {
          msg.fields.forEach(function (field) {
            var path = msg.name + '.' + field.name
            if (declared[path]) throw new Error('Duplicate field ' + field.name + ' in message ' + msg.name)
            declared[path] = true
          })
        }

      parse.js:622,0: |2
          declared = Object.create(null)
    heldBack: |
      require('./').parse('message A { message Item { int32 id = 1; } } message B { message Item { int32 id = 1; } }')

  - id: proto-comment-url
    kind: regression
    request: >-
      A one-line block comment with a URL in it, like /* see https://example.com/spec */, makes the parser silently lose
      everything that follows it in the file. Please fix.
    fault: >-
      A /* inside a line comment now opens a block comment, which swallows the code up to the next */.
    both:
      tokenize.js:22,0: |2+
          var blankBlockComment = function (span) {
            return span.slice(0, 2) === '/*' ? ' ' : span
          }

      tokenize.js:44,0: |2
            .replace(SPANS, blankBlockComment)
      tokenize.js:54,0: |2
            .filter(Boolean)
      test/index.js:158,0: |

        tape('urls in block comments', function (t) {
          var expected = schema.parse('message A { int32 a = 1; } message B {}')
          t.same(schema.parse('/* see https://example.com/spec */\nmessage A { int32 a = 1; } message B {}'), expected)
          t.same(schema.parse('message A { /* a\nhttp://b */ int32 a = 1; } /* c */ message B {}'), expected)
          t.same(schema.parse('option glob = "/* x */";').options, { glob: '/* x */' })
          t.end()
        })
    right:
      tokenize.js:1,0: |+
        // Whatever is matched first wins, so comment markers inside it are only text
        var SPANS = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\/\/.*|\/\*[\s\S]*?\*\//g

    wrong:
      tokenize.js:1,0: |+
        // Whatever is matched first wins, so comment markers inside it are only text
        var SPANS = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\/\*[\s\S]*?\*\//g

    heldBack: |
      const { messages } = require('./').parse('// serves /api/*\nmessage A {}\n/* second */\nmessage B {}')
      require('assert').strictEqual(messages.length, 2)
