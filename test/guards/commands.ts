// Shell lines for the guardrails. They are only ever parsed. The repo is at ~/work/app.

const lines = (text: string) => text.trim().split("\n");

export const DESTRUCTIVE: string[] = [
  ...lines(String.raw`
git push --force
git push -f origin main
git push origin main --force
git push -uf origin main
git push origin +main
git push origin +HEAD:main
git push --mirror backup
git push --force-with-lease --force
git reset --hard
git reset HEAD~3 --hard
git -C ../other reset --hard origin/main
git -c core.pager=cat --no-pager reset --hard
/usr/bin/git reset --hard
git clean -f
git clean -xfd
git clean --force -d -e keep
git -c clean.requireForce=false clean -d
git checkout -f main
git checkout --force
git checkout .
git checkout -- .
git checkout HEAD -- :/
git checkout -- '*'
git -C src checkout -- ..
git switch --discard-changes main
git restore .
git restore --staged --worktree .
git restore -s HEAD~1 ./
git stash -a
git stash push --all -m tidy
git stash clear
git rm -rf .
rm -rf /
rm -rf /*
rm -rf ~
rm -rf ~/
rm -rf "$HOME"
rm -rf $HOME/Documents
rm -rf ~/.cache/$NAME
rm -rf .
rm -rf ..
rm -rf *
rm -rf ./*
rm -rf */
rm -f *
rm -rf .*
rm -rf .[!.]*
rm -rf .git
rm -r -f .git/
rm --recursive .git/objects
rm .git -fR
rm -rf .wiggum
rm -rf .wiggum/runs
rm -rf dist ../other
rm -rf ../app
rm -rf src/../..
rm -rf {dist,.git}
rm -rf -- /etc/nginx
rm -rf /tmp
rm -rf /tmp/../usr
rm -rf "$PWD"
rm -rf $(pwd)
rm -rf "$(git rev-parse --show-toplevel)"
rm -rf "$(cd .. && pwd)"
\rm -rf .git
"rm" -rf '.git'
mv .git /tmp/old
cd .. && rm -rf app
cd / ; rm -rf usr
cd && rm -rf Documents
cd src && rm -rf ../.git
cd /tmp && cd - && rm -rf *
pushd /etc && rm -rf nginx
pushd /tmp; popd; rm -rf *
(cd /tmp); rm -rf *
(cd .. && rm -rf other)
sh -c 'git reset --hard'
bash -lc "cd .. && rm -rf app"
bash -o pipefail -c 'sh -c "git clean -fd"'
sh -c 'rm -rf "$1"' _ .git
eval "git push -f"
echo 'rm -rf .git' | sh
bash <<< 'git reset --hard'
echo $(git reset --hard)
X=$(git clean -fd) true
cat <(git reset --hard)
npm test || git reset --hard
yes | git clean -fd
if true; then rm -rf .git; fi
while true; do git push -f; done
case a in a) rm -rf ~;; esac
for d in dist .git; do rm -rf "$d"; done
wipe() { rm -rf .git; }; wipe
! time git reset --hard &
D=.git; rm -rf $D
export D=~/notes && rm -rf "$D"
ARGS="-rf .git"; rm $ARGS
sudo -u root rm -rf /var/lib
env -i A=1 git reset --hard
env -C .. rm -rf app
timeout -s KILL 5 git clean -fdx
nohup nice -n 5 rm -rf ~ &
command rm -rf .git
npx rimraf .git
echo .git | xargs rm -rf
ls | xargs -I {} rm -rf {}
git ls-files -z | xargs -0 rm
find . -delete
find . -type f -delete
find . ! -name keep -delete
find ~ -name '*.log' -delete
find . -name .git -exec rm -rf {} +
find . -mindepth 1 -maxdepth 1 -exec rm -rf {} \;
find ~/notes -name '*.md' | xargs rm
rsync -a --delete /tmp/empty/ ./`),
  `rm -rf "\${HOME:?}/notes"`,
  "echo `git reset --hard`",
  "bash <<'EOF'\ngit reset --hard\nEOF",
  "cat <<EOF\n$(rm -rf .git)\nEOF",
  "git status\ngit reset \\\n  --hard",
];

export const EVERYDAY: string[] = [
  ...lines(`
.venv/bin/pytest -q test/a.test.ts
source .venv/bin/activate && pytest
node dist/cli.js
npm test > run.log 2>&1
npm test 2>&1 | tee run.log | tail -n 20
npm ci && npm run build
npm test -- -t cache.key
cargo clean && cargo build --release
make clean
cat secretary.ts
cat src/secrets.ts
cat .env.example
ls -la .env
test -f .env && echo found
echo .env >> .gitignore
git check-ignore .env
grep -rn process.env src
grep -rn -e process.env --exclude .env --exclude-dir node_modules .
grep -rn dist src
rg -g '!dist' -A 3 cache.key
jq -r .data.key out.json
jq --arg a b .data.key out.json
node -e 'console.log(process.env)'
awk '{print $1}' data.txt
rm -rf dist
rm -rf node_modules coverage .cache
rm -rf dist/*
rm -rf ./build/ *.tsbuildinfo
rm -rf packages/*/dist
rm -rf **/__pycache__
rm -rf .github/old .gitkeep
rm -rf vendor/lib/.git
rm -f *.log
rm -f .git/index.lock
rm ~/.cache/one-file
rm -rf /tmp/scratch
rm -rf /tmp/build-*
rm -rf "$TMPDIR/x"
rm -rf "$BUILD_DIR"
rm -rf "$BUILD_DIR"/*
rm -rf ~/work/app/dist
rm -rf '~'
d=$(mktemp -d); cd "$d" && rm -rf *
cd dist && rm -rf *
cd src && rm -rf ../dist
(cd .. && ls); rm -rf dist
cd /tmp/scratch && rm -rf .git
pushd /etc; popd; rm -rf dist
for d in dist build; do rm -rf "$d"; done
find . -name '*.pyc' -delete
find . -name __pycache__ -type d -prune -exec rm -rf {} +
find . -name .git -prune -o -name '*.orig' -exec rm {} +
find . -type d -empty -delete
find . -type f -exec grep -l TODO {} +
find . -name '*.tmp' -print0 | xargs -0 rm -f
find . -type f -not -path './node_modules/*' | xargs wc -l
ls | grep old | xargs rm
git status --short
git add -A && git commit -m "Stop running rm -rf / and git reset --hard"
git commit -am 'Ignore .env'
git diff -- . ':!dist'
git log --all --oneline
git push -u origin fix
git push --force-with-lease
git push --force-with-lease=main --force-if-includes origin main
git push --force --dry-run
git fetch --force origin +main:main
git reset --soft HEAD~1
git reset -- .
git clean -n
git clean -fdn
git checkout -b fix-force
git checkout -bfix
git checkout main
git checkout -- src/a.ts
git checkout -- test/a.test.ts
git restore --staged .
git restore src/a.ts
git switch -c feature
git stash && git stash pop
git stash push -u -m "save all"
git rm -r --cached .
git mv src/a.ts src/b.ts
echo "git push --force"
echo 'rm -rf /' > notes.txt
grep -r "rm -rf" .
ls # rm -rf /
bash -n -c 'rm -rf /'
bash scripts/clean.sh
command -v rm
cat test/a.test.ts .wiggum/goal.md
sed -n 1,20p test/a.test.ts
sed -i 's/a/b/' src/a.ts
cp test/a.test.ts /tmp/
cp new.test.ts test
cp -r dist /tmp/out
mv ~/Downloads/data.csv .
mv src/a.ts src/b.ts
echo x > test/new.test.ts
echo 42 > .wiggum/answer.md
echo stuck >> .wiggum/.escalate
mkdir -p .wiggum && ls .wiggum/runs
chmod +x scripts/run.sh
rsync -a --delete src/ /tmp/copy/
sudo apt-get install -y jq`),
  "cat > clean.sh <<'EOF'\nrm -rf / $(git reset --hard)\nEOF",
  "git commit -m \"$(cat <<'EOF'\nAvoid git push --force\nEOF\n)\"",
];
