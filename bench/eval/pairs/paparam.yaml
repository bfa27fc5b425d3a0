repo: holepunchto/paparam
commit: 61edab9cde1105cd40a130b09f412dde358ede34
setup: npm install
check: npm run test:node
interpreter: node -
tasks:
  - id: args-transform
    kind: one-path
    request: >-
      Every runner of ours starts with Number(flags.port) and the like. Add a flag modifier .transform(fn): each value
      that the user gives for the flag goes through fn before it lands in flags. choices are still checked against the
      raw text, and defaults are left as they are.
    fault: >-
      Values given as --port=80 are not transformed.
    both:
      index.js:538,1: |2
              let value = def.multi ? (this.flags[def.name] || []).concat(nextValue) : nextValue
              const given = next?.arg || (next?.arg === '' && !def.hasDefault)
              if (given) value = this._flagValue(def, next.arg)
      index.js:559,0: |2+
          _flagValue(def, text) {
            const value = def.transformer ? def.transformer(text) : text
            return def.multi ? (this.flags[def.name] || []).concat([value]) : value
          }

      index.js:613,0: |2
            this.transformer = null
      index.js:630,0: |2+
          transform(fn) {
            this.transformer = (text) => fn(text)
            return this
          }

      README.md:261,0: |2
          - `flag.transform(fn)` to pass each given value through `fn`. Defaults are not transformed.
      test.js:1410,0: |

        test('flag transform', (t) => {
          const cmd = command(
            'test',
            flag('--port|-p <n>').choices(['80', '443']).default('none').transform(Number),
            flag('--pair <p>')
              .multiple()
              .transform((text) => text.split(':'))
          )
          t.is(cmd.parse(['--port', '80']).flags.port, 80)
          t.is(cmd.parse(['-p', '443']).flags.p, 443)
          t.is(cmd.parse([]).flags.port, 'none')
          t.alike(cmd.parse(['--pair', 'a:b', '--pair', 'c']).flags.pair, [['a', 'b'], ['c']])
          t.exception(() => cmd.parse(['--port', '81']), /INVALID_FLAG/)
        })
    right:
      index.js:518,1: |2
                const value = this._flagValue(def, flag.value)
    wrong: {}
    heldBack: |
      const { command, flag } = require('./')
      const cmd = command('app', flag('--port <n>').transform(Number))
      require('assert').strictEqual(cmd.parse(['--port=80']).flags.port, 80)

  - id: args-show-hidden
    kind: unwired-option
    request: >-
      For our internal docs we need the overview with nothing left out. Add a showHidden option to cmd.overview(), so
      that overview({ full: true, showHidden: true }) also lists the commands and flags that were hidden with .hide().
      The short overview should honour it too. Without it, output stays the same.
    fault: >-
      _aligned calls itself to lay out the text and drops the option there, so hidden flags stay hidden.
    both:
      index.js:136,1: |2
          overview({ full = false, showHidden = false } = {}) {
      index.js:141,1: |2
              if (command.hidden && !showHidden) continue
      index.js:144,1: |2
                s += command._indent + command._oneliner(false) + EOL
                s += command._aligned(0, false, showHidden) + EOL
      index.js:288,1: |2
          _aligned(padding = 0, color = false, showHidden = false) {
      index.js:319,1: |2
                if (!flag.hidden || showHidden) l.push([indent + '  ' + flag.help, flag.description])
      index.js:327,1: |2
                if (c.hidden && !showHidden) continue
      README.md:176,1: |
        #### `cmd.overview({ full = false, showHidden = false })`
      README.md:182,0: |2
          - `showHidden` `<Boolean>`: Whether to include hidden commands and flags.
      test.js:1410,0: |

        test('overview with showHidden', (t) => {
          const debug = command('debug', summary('Internal'), flag('--trace', 'Trace calls')).hide()
          const cmd = command('app', command('run', summary('Run it')), debug)
          t.absent(cmd.overview().includes('debug'))
          t.absent(cmd.overview({ full: true }).includes('debug'))
          t.ok(cmd.overview({ showHidden: true }).includes('app debug ~ Internal'))
          t.ok(cmd.overview({ full: true, showHidden: true }).includes('--trace'))
        })
    right:
      index.js:340,1: |2
              return this._aligned(padding, true, showHidden)
    wrong: {}
    heldBack: |
      const { command, flag } = require('./')
      const cmd = command('app', command('run', flag('--secret', 'Internal').hide()))
      require('assert').match(cmd.overview({ full: true, showHidden: true }), /--secret/)

  - id: args-count
    kind: shared-state
    request: >-
      I'd like -vvv for verbosity levels. Add a .count() modifier for boolean flags: the flag's value is the number of
      times it was given, 0 if it wasn't, and --no-verbose sets it back to 0.
    fault: >-
      The count is kept on the flag's definition, so it carries over into the next parse.
    both:
      index.js:612,0: |2
            this.counted = false
      index.js:625,0: |2+
          count() {
            this.counted = true
            this.value = 0
            return this
          }

      test.js:1410,0: |

        test('counted flag', (t) => {
          const parse = (...input) =>
            command('test', flag('--verbose|-v').count(), flag('--force|-f')).parse(input).flags
          t.is(parse().verbose, 0)
          t.is(parse('-vvv').verbose, 3)
          t.is(parse('-vfv', '--verbose').v, 3)
          t.is(parse('-vv', '--no-verbose').verbose, 0)
          t.is(parse('-ff').force, true)
        })
    right:
      index.js:503,1: |2
              if (def.counted) this.flags[def.name] = flag.inverse ? 0 : this.flags[def.name] + 1
              else this.flags[def.name] = !flag.inverse
      README.md:261,0: |2
          - `flag.count()` to make a boolean flag hold the number of times it was given.
    wrong:
      index.js:503,1: |2
              if (def.counted) def.value = flag.inverse ? 0 : def.value + 1
              this.flags[def.name] = def.counted ? def.value : !flag.inverse
    heldBack: |
      const { command, flag } = require('./')
      const cmd = command('app', flag('--verbose|-v').count())
      cmd.parse(['-vv'])
      require('assert').strictEqual(cmd.parse([]).flags.verbose, 0)

  - id: args-subcommand
    kind: regression
    request: >-
      Required arguments are only enforced on the top-level command. With command('app', command('get', arg('<key>'),
      run)), `app get` calls run with args.key undefined. It should bail with MISSING_ARG, as a top-level command does.
    fault: >-
      It still looks for --help on the top-level command, so `app get --help` now bails instead of printing help.
    both:
      index.js:242,1: |2
                bail = createBail(c, 'MISSING_ARG', null, { value: missing[0].help })
      test.js:1410,0: |

        test('subcommand with a missing required arg', (t) => {
          const get = command('get', arg('<key>'), arg('[fallback]'))
          const cmd = command('app', get, command('remote', command('add', arg('<url>'))))
          t.exception(() => cmd.parse(['get']), /MISSING_ARG: <key>/)
          t.is(get.bailed.bail.command, get)
          t.exception(() => cmd.parse(['remote', 'add']), /MISSING_ARG: <url>/)
          t.is(cmd.parse(['get', 'name']).args.key, 'name')
        })
    right:
      index.js:236,2: |2
              const hasHelpFlag = 'help' in c.indices.flags
              const missing = c._definedArgs.filter(
    wrong:
      index.js:237,1: |2
              // c is the command that will run, which may be a subcommand
              const missing = c._definedArgs.filter(
    heldBack: |
      const { command, arg } = require('./')
      const cmd = command('app', command('get', arg('<key>')))
      require('assert').strictEqual(cmd.parse(['get', '--help'], { silent: true }), null)
