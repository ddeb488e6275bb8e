"""Model-labelled pairs of memories such as a team writes, one pair a line."""


def pairs(text):
    return [tuple(line.strip().split(" || ")) for line in text.strip().splitlines()]


SAME = pairs("""
    Use early returns to reduce nesting || Prefer early returns over deep nesting
    Use guard clauses to avoid nesting || Prefer guard clauses instead of excessive nesting
    Run the tests before committing || Always run the tests before committing.
    Run the linter before pushing || Before pushing, run the linter
    Don't commit generated files || Never commit generated files
    Use pnpm for installs || Use pnpm for installs because it is faster
    We use Postgres for the orders service || Use Postgres for the orders service
    The worker pool holds 8 threads || The worker pool holds eight threads.
    Tokens must never be logged || Never log tokens
    Make sure to pin dependencies || Pin dependencies
    Chose PostgreSQL over SQLite || We picked PostgreSQL over SQLite
    Dates are stored in UTC || Store dates in UTC
    Timeouts are 30s || Timeouts are 30 s
    Use `pnpm` for installs || Use pnpm for installs
    Don’t push to main || Do not push to main.
    Run migrations before deploying || Run the migrations before you deploy
    部署前先清理缓存 || 部署前先清理缓存。
    Normalise the logs at 2 a.m. || Normalize the logs at 2am
    The API gateway validates the tokens || Tokens are validated by the API gateway
    The March outage was caused by an expired certificate || An expired certificate caused the March outage
    Errors are reported to Sentry || We report errors to Sentry
    Marcus is Elena's brother || Marcus is the brother of Elena
    The default branch is main || main is the default branch
    We migrated the queue to SQS in 2024 || In 2024 we migrated the queue to SQS
    Use Python 3.12 and Node 20 || Use Node 20 and Python 3.12
    Use UTC for all timestamps || All timestamps use UTC
    Don't forget to update the changelog || Remember to update the changelog
    Use named exports, not default exports || Use named exports instead of default exports
    Generated clients are checked into the repository || Generated clients are checked into the repo
    The probe waits 30 seconds || The probe waits 30s
    Leases last an hour || Leases last 60 minutes
    Avatars are at most 2 MB || Avatars are at most 2 megabytes
    A seat costs $20 || A seat costs 20 dollars
    Sample 5% of the traces || Sample 5 percent of the traces
    Tomas is 34 years old || Tomas is thirty-four years old
    The team has moved the docs to Notion || The team moved the docs to Notion
""")

CONFLICTING = pairs("""
    The worker pool holds 8 threads || The worker pool holds 16 threads
    The worker pool holds 8 threads || The worker pool now has 16 threads
    Always squash commits before merging || Never squash commits before merging
    Always use semicolons in TypeScript || Don't use semicolons
    We deploy on Fridays || Never deploy on Fridays
    CI runs on Jenkins || CI runs on Buildkite
    CI runs on Jenkins || CI runs on GitHub Actions
    Use tabs for indentation || Use spaces for indentation
    Indent with tabs || Indent with four spaces
    Use tabs, not spaces || Use spaces, not tabs
    Use tabs rather than spaces for indentation || Use spaces for indentation
    Prefer composition over inheritance || Prefer inheritance over composition
    Chose PostgreSQL over MySQL for billing || Chose MySQL over PostgreSQL for billing
    Run migrations before deploying || Run migrations after deploying
    Run the linter before the tests || Run the tests before the linter
    Enable caching in production || Disable caching in production
    Feature flags are on by default || Feature flags are off by default
    The endpoint is public || The endpoint is private
    Sessions expire after 30 minutes || Sessions expire after 30 days
    Sessions expire after 30 minutes || Sessions expire after 2 hours
    Use npm for installs || Use pnpm for installs
    The default branch is main || The default branch is master
    The API listens on port 8080 || The API listens on port 3000
    We support Python 3.11 || We support Python 3.12
    The engine is written in C++ || The engine is written in C#
    Reject the upload if size < limit || Reject the upload if size > limit
    Hash passwords with bcrypt || Hash passwords with argon2
    Store timestamps in UTC || Store timestamps in CET
    The client is thread-safe || The client is not thread-safe
    Config objects are mutable || Config objects are immutable
    Releases go out on Tuesday || Releases go out on Thursday
    Use single quotes in Python || Use double quotes in Python
    Avoid default exports || Use default exports
    Marcus is 42 years old || Marcus is 45 years old
    Elena is alive || Elena is dead
    Chose Redis for the cache because it is fast || Chose Memcached for the cache because it is simple
    Logs go to Loki. Keep them for 30 days. || Logs go to Loki. Keep them for 90 days.
    The request timeout is 30 seconds || Request timeout: 60 seconds
    Use Jest for unit tests || Unit tests use Vitest
    We use npm as the package manager || Use pnpm for package management
    The database is PostgreSQL || We use MySQL as the database
    The timeout is 30s || The timeout is 2m
    Use "colour" in docs || Use "color" in docs
    No, use tabs || Never use tabs
    The digest goes out at 2 AM || The digest goes out at 2 PM
    The digest goes out at 2am || The digest goes out at 14:00
    The digest goes out at 2:30 a.m. || The digest goes out at 2:30 p.m.
    Avatars are at most 2 MB || Avatars are at most 2 GB
    Avatars are at most 2MB || Avatars are at most 2Mb
    The heap is 500 MB || The heap is 512 MB
    The probe waits 30ms || The probe waits 30s
    Leases last an hour || Leases last a day
    A seat costs $20 || A seat costs €20
    连接池有8个线程 || 连接池有16个线程
    部署前要清理缓存 || 部署前不要清理缓存
""")

SEPARATE = pairs("""
    Access tokens last 1 hour || Refresh tokens last 7 days
    Access tokens last 1 hour || Refresh tokens last 1 hour
    Retry failed requests || Retry failed GET requests
    Retry failed requests || Retry failed idempotent requests
    Tokens expire after an hour || Refresh tokens expire after an hour
    Log request bodies || Log request bodies in development
    Use const for variables || Use const for variables unless they are reassigned
    Admins can delete users || Only admins can delete users
    Only admins can delete users || Admins can only delete users
    Use mocks rather than fakes || Use mocks rather than fakes in unit tests
    Use mocks || Use mocks rather than fakes in unit tests
    Cache responses || Cache responses because it is cheap, except for billing
    Never log passwords || Never log e-mail addresses
    Never use eval || Never use exec
    Use Redis for caching || Use Redis for queues
    Use pytest for tests || Use ruff for linting
    Use tabs in Makefiles || Use spaces in Python files
    Staging runs on port 8080 || Production runs on port 443
    The billing service uses Postgres || The search service uses Postgres
    The billing service uses Postgres || The search service uses Elasticsearch
    Chose Postgres over MySQL || Chose Postgres over SQLite
    Use Redis because it is fast || Use Redis because the team knows it
    Always run migrations before deploying || Never run migrations after deploying
    Always review code || Never merge without review
    Use the logger || Never use console.log
    Use tabs, not spaces || Never use spaces
    Chapter 3 is set in Portland || Chapter 4 is set in Portland
    We used Jenkins for builds || We use Jenkins for builds
    The API was public || The API is public
    Clients must send a request id || Clients should send a request id
    Copy files with cp -r || Copy files with cp -R
    Call `getUser` first || Call `getUsers` first
    Public endpoints need a rate limit || Private endpoints need a rate limit
    We disabled retries || We disabled retries for payments
    The service retries failed requests || The service retries failed payment requests
    The cached responses expire daily || The cached search responses expire daily
    Run the tests in CI || Run the linter in CI
    Document public functions || Test public functions
    Use Redis for sessions || Should we use Redis for sessions?
    Plan A needs approval || Plan B needs approval
    部署前先清理缓存 || 部署前先备份数据
    Do not always retry || Do not retry
    Lint just the changed files || Lint the changed files
    Add a release note || Add a release
    Use transactions || Use transactions to save orders
    The timeout for reads is 5 seconds || The timeout for writes is 10 seconds
    Run tests in CI before deploys in staging || Run tests before deploys in staging
    The jobs marked urgent get a worker || The import jobs marked urgent get a worker
    Use X to reduce memory || Use X to reduce latency
    The API is fast || The API is public
    The bug is fixed || Fix the bug
    Worker 1 listens on 8001 || Worker 2 listens on 8002
    Run the job in 5 minutes || Run the job for 5 minutes
    Match (admin or owner) and active || Match admin or (owner and active)
    Use gRPC over TLS || Use gRPC instead of TLS
    Name the field UserId || Name the field UserID
    Start the backup at 9 am || Start the backup at 9
    Stage with git add . || Stage with git add
    The server crashed || The server reportedly crashed
    Important files are backed up || Files are backed up
    Use the spelling colour || Use the spelling color
    Delete the files, which are stale || Delete the files that are stale
    Run Black and Ruff || Run Ruff and Black
    A request lacking a token fails || A request lacking a refresh token fails
    The job marked slow gets a runner || The job marked slow gets a large runner
    Mira found a gun || Mira found a toy gun
    Staging Postgres crashed || Postgres crashed
    A worker is leaking || A worker pool is leaking
    Keep a backup || Keep backups
    Prefer tabs || Always use tabs
    Pad the label as "id:    1" || Pad the label as "id: 1"
    Avoid nested ternaries || Don't use nested ternaries
    Prefer named exports over default exports || Use named exports instead of default exports
    The outage followed a certificate change || The outage followed a certificate change on Tuesday
    The load test found a leak in the parser || The load test found a memory leak in the parser
    The review turned up a key in the repo || The review turned up a public key in the repo
    The cleanup removed a bucket || The cleanup removed a temporary bucket
    Routes live in the app folder || Routes live in the application folder
    Edit the config directory || Edit the configuration directory
    Read the colour column || Read the color column
    Use the test database || Use the testing database
    Log at debug level || Log at DEBUG level
    Content-Type is required || content-type is required
    Run the pre-commit script || Run the precommit script
    Prefer tabs || Use tabs
    Use the logger || Use a logger
    Delete your branches || Delete branches
    Quarantine tests that always fail || Quarantine tests that fail
    Mira must leave the city || Mira leaves the city
    Make sure the tests pass || The tests pass
    Retry failures || Retry failures due to timeouts
    Do not skip a test || Do not skip a test because it is slow
    Use the replica || Use the replica because it is idle, provided it is fresh
    Log errors || Log errors instead of raising them
    Use a queue to avoid downtime || Use a queue to reduce downtime
    In 1920, Mira learned that Tomas died || Mira learned that Tomas died in 1920
    The old brother of the king is ill || The old king's brother is ill
    Call save first, then call touch! || Call save first, then call touch
    Pass **kwargs along || Pass kwargs along
    Run go vet ./... || Run go vet ./
    Match (admin or owner and active) || Match (admin or owner) and active
    Show "do not enter" on the door || Show "never enter" on the door
    Click Sign in || Click Log in
    Deploy now || Deploy
    Kommt, wir essen, Kinder || Kommt, wir essen Kinder
    Il pense a Marie || Il pense Marie
    The heap is 1 GB || The heap is 1024 MB
    The timeout is 5m || The timeout is 5 minutes
    The timeout is 30 || The timeout is 30s
    Standup is at 9:30 || Standup is at 9:30 AM
    Debug is the default level || debug is the default level
    Mira has lived alone || Mira has lived alone since they parted
    아버지가 방에 들어가신다 || 아버지 가방에 들어가신다
    ✅ Friday deploys || ❌ Friday deploys
""")
