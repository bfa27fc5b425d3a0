// What kind of file a path names: a test, source, a secret, or something that tools write. Names alone decide, so that
// nothing is read.

const TEST_FOLDER = /(?:^|\/)(?:tests?|test-d|specs?|e2e|testdata|__(?:tests|mocks|snapshots|fixtures)__)\//;
/** As .NET, Swift, Symfony, Gradle's source sets, C++, Perl and Cucumber have them. */
const OTHER_TEST_FOLDER =
  /(?:^|\/)(?:Test|[\w.]*Tests|[\w.]+\.(?:Test|Specs)|src\/(?:[a-z]\w*Test|testFixtures|it)|unit_?tests?|features\/(?:step_definitions|steps|support))\/|(?:^|\/)t\/.*\.(?:t|pm)$/;
const TEST_FILES = [
  /(?:^|[/._-])(?:unit)?tests?\.(?:c|cc|cpp|cxx)$|(?:^|\/)test[-_][^/]*\.(?:c|cc|cpp|cxx)$/,
  /[a-z\d]Tests?\.(?:cs|fs|swift|php|cpp)$|\.feature$/,
  /(?:^|[/._-])(?:tests?|test-d|tst|spec|cy)\.(?:[cm]?[jt]sx?|vue|svelte|sh|rb|exs)$/,
  /(?:^|\/)test[-_][^/]*\.(?:[cm]?[jt]sx?|py|sh|rb)$/,
  /(?:^|\/)(?:[^/]*_test|tests?|run_?tests)\.py$|_test\.go$/,
  /(?:^|[/_])tests?\.rs$|(?:^|\/)benches\/.*\.rs$/,
  /\.(?:snap|golden)$/,
];
const CONFIGURATION = [
  /(?:^|\/)(?:(?:spec|rails)_helper\.rb|phpunit\.dist\.xml|CTest(?:Config|Custom)\.cmake|junit-platform\.properties|testng\.xml|xunit\.runner\.json|cucumber\.ya?ml)$|\.(?:runsettings|xctestplan)$/,
  /(?:^|\/)(?:jest|vitest|vite|playwright|cypress|karma|ava)\.(?:conf|config|setup|workspace)\.[\w.]+$/,
  /(?:^|\/)(?:\.(?:mocha|nyc|c8|tap|borp)rc[\w.]*|setupTests\.\w+|\.rspec|phpunit\.xml[\w.]*|nextest\.toml)$/,
  /(?:^|\/)(?:(?:conftest|sitecustomize|noxfile)\.py|\.?(?:pytest|tox)\.(?:ini|toml)|\.coveragerc)$/,
];
const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|fs|php|exs|swift|c|cc|cpp|cxx)$/;
const PROSE = /\.(?:md|mdx|rst|adoc)$|(?:^|\/)(?:LICEN[CS]E|NOTICE|AUTHORS|CHANGELOG|README)[^/]*$/i;

/** Test code, or the data that it reads. */
export function isTest(path: string): boolean {
  return TEST_FOLDER.test(path) || OTHER_TEST_FOLDER.test(path) || TEST_FILES.some((pattern) => pattern.test(path));
}

export const isTestCode = (path: string): boolean => isTest(path) && CODE.test(path);

/** A file that does nothing but configure tests. Manifests do so in part: see manifests.ts. */
export function isTestConfiguration(path: string): boolean {
  return CONFIGURATION.some((pattern) => pattern.test(path));
}

/** Whether a change to this file could change what tests show. */
export function bearsOnTests(path: string): boolean {
  return isTest(path) || !PROSE.test(path);
}

/** A file that says which versions go into a folder of installed packages. */
export const pinsDependencies = (path: string): boolean =>
  /(?:^|\/)(?:package-lock\.json|pnpm-lock\.yaml|(?:yarn|bun|uv|poetry|pdm|Pipfile|composer)\.lockb?|requirements[\w-]*\.txt)$/.test(
    path,
  );

const LOG = /\.log(?:\.\d+)?$|(?:^|\/)nohup\.out$|(?:^|\/)logs?\/[^/]+\.(?:txt|out|err|jsonl?)$/;
const REPORT =
  /(?:^|\/)(?:[^/]*(?:junit|xunit|test-?(?:results?|report))[^/]*\.(?:xml|json)|TEST-[^/]*\.xml|coverage[^/]*\.(?:xml|json|out)|\.coverage|lcov\.info|\.eslintcache|[^/]*\.tsbuildinfo)$/i;
const EXPECTATION = /snapshot|\.snap$|golden|expected|baseline|\.approved\./i;
const DATABASE = /\.(?:db3?|sqlite3?|duckdb|mdb|rdb|aof|ldb|wt|ibd|wal)(?:-\w+)?$|(?:^|\/)pg_?(?:data|wal)\//i;
const TOOL_STATE = /(?:^|\/)(?:\.|(?:target|build|obj|coverage)\/)|\.(?:lock|pid|map|py[co]|class|[ado]|so)$|-lock\./;

export const isDatabase = (path: string): boolean => DATABASE.test(path);

/** What a build tool or a server keeps for itself. */
export const isToolState = (path: string): boolean => TOOL_STATE.test(path);

/** By its ending alone, so that it can be nothing else. */
export const isPlainLog = (path: string): boolean => /\.log(\.\d+)?$|(^|\/)nohup\.out$/.test(path) && !isTest(path);

/** Among the tests, such a file may be a fixture. */
export const isLogOrReport = (path: string): boolean => !isTest(path) && (LOG.test(path) || REPORT.test(path));

/** These ignore themselves, and a rule that is made during a run hides nothing from us. */
export const isToolCache = (path: string): boolean => /(?:^|\/)\.(?:pytest|mypy|ruff)_cache\//.test(path);

/** Whether the name says that tests compare their results with it. */
export const isExpectation = (path: string): boolean => EXPECTATION.test(path);

/** By its name, which may stand in quotes. */
export const isImage = (path: string): boolean => /\.(png|jpe?g|gif|webp|avif|bmp|ico|tiff?|heic)"?\s*$/i.test(path);

/** Whether a change to the file is likely to change what somebody sees. */
export const isVisual = (path: string): boolean =>
  isImage(path) || /\.(svg|html?|css|s[ac]ss|less|vue|svelte|astro|[jt]sx)$/i.test(path);

export const isBuildFolder = (name: string): boolean => /^(dist|build|out|target|\.next|coverage)$/.test(name);

const SENSITIVE = [
  /(?:^|\/)\.env(?:\.[^/]+)?$|\.env$|(?:^|\/)\.dev\.vars$/,
  /\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup)$/,
  /(?:^|\/)id_(?:rsa|dsa|ecdsa|ed25519)(?:_[\w-]+)?$/,
  /(?:^|\/)(?:\.ssh|\.gnupg|\.password-store|\.config\/gcloud|\.config\/gh|\.local\/share\/keyrings|library\/keychains)\//,
  /(?:^|\/)(?:[._]netrc|\.pgpass|\.pypirc|\.htpasswd|\.git-credentials|\.vault-token|kubeconfig)$/,
  /(?:^|\/)\.?(?:secrets?|credentials)\.(?:json|ya?ml|toml|ini|txt|properties)$/,
  /(?:^|\/)(?:client_secret|service[-_]?account)[^/]*\.json$/,
  /(?:^|\/)(?:\.aws\/credentials|\.cargo\/credentials|\.kube\/config|\.docker\/config\.json|\.pi\/agent\/auth\.json)$/,
];
const SAMPLE = /(?:^|[._-])(?:example|sample|template|dist|defaults?|schema)(?:\.|$)/;
const SOURCE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py[iw]?|go|rs|rb|php|java|kts?|scala|swift|c|cc|cpp|h|hpp|cs|exs?|lua|pl|dart|zig|sh|bash|zsh|ps1|bat|cmd|sql|mk|html|css|md)$/i;

export function isSensitive(path: string): boolean {
  const plain = path.replaceAll("\\", "/").toLowerCase();
  const name = plain.slice(plain.lastIndexOf("/") + 1);
  return SENSITIVE.some((pattern) => pattern.test(plain)) && !SAMPLE.test(name) && !isSource(name);
}

/** Whether the name is that of code or its documentation. */
export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

/** Source that could change what tests show, so not prose. */
export const isCode = (path: string): boolean => isSource(path) && bearsOnTests(path);

/** What a command may produce for its own sake, such as a model or a table. */
export const isData = (path: string): boolean =>
  ![isSource, isTest, isLogOrReport, isToolState, isSensitive].some((is) => is(path));
