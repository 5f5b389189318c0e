//! The paths whose change calls for each kind of K11 report. They follow that tool's defaults.

/// The name of each report, with the patterns of the paths that call for it.
#[rustfmt::skip]
pub const TRIGGERS: [(&str, &[&str]); 7] = [
    ("api_tests", &["**/{api,routes,controllers,handlers,endpoints,services,migrations}/**", "*.sql", "openapi*.{yaml,json}"]),
    ("contract", &["openapi*.{yaml,yml,json}", "swagger*.{json,yaml}", "asyncapi*.{yaml,yml}", "*.{graphql,graphqls,proto,wsdl}"]),
    ("integration", &[
        "**/{consumers,consumer,producers,producer,listeners,messaging,events,kafka,queues,streams,jobs,batch,schedulers,workers,middleware}/**",
        "*{Consumer,Listener,Producer}*.java", "*{consumer,producer,worker}*.py", "asyncapi*.{yaml,yml}", "tests/integration/**", ".qa-mcp/integration.yaml",
    ]),
    ("llm", &["**/{prompts,llm,agents,rag,guardrails,chatbot}/**", "*.prompt", "*prompt*.{md,txt}"]),
    ("perf", &[
        "**/{migrations,queries,repositories,repository,dao,cache,caching,db,database,perf,k6}/**",
        "*.sql", "*.k6.js", "nginx*.conf", "gunicorn*.py", "pool*.yaml", ".qa-mcp/perf.yaml",
    ]),
    ("security", &[
        "**/{auth,authn,authz,security,permissions,policies,middleware,routes,controllers,handlers}/**",
        "*auth*.{py,ts}", "*{Auth,Security}*.java", "requirements*.txt", "pyproject.toml", "package.json", "package-lock.json",
        "pom.xml", "build.gradle*", "go.mod", "Dockerfile", ".qa-mcp/security.yaml", ".qa-mcp/security-accepted.yaml",
    ]),
    ("ui_heal", &["**/{components,pages,templates,views}/**", "*.{tsx,jsx,vue,svelte,html,css,scss}", "tests/{e2e,ui}/**"]),
];
