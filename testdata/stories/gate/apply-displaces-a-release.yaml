about: "An apply replaces a release that waits at the hook. The finding names that release."
settings: {Gate: '*', Pipelines: ci, Repair: '*'}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2, deploymentConfiguration: {lifecycleHooks: [{targetType: PAUSE, lifecycleStages: [PRE_SCALE_UP], timeoutConfiguration: {timeoutInMinutes: 5, action: CONTINUE}}]}}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v3', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:3'}
  - wait: 2s
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: POOL, value: '20'}]}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:4'}
expect:
  findings:
    - {kind: stale-image, gate: stopped, repair: done, displaced: 'api:3'}
  subjects: {prod/api: {images: ['api:v2']}}
