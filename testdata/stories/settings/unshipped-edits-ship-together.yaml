about: "One apply adds a variable and the next removes another. A repair ships both edits."
settings: {Pipelines: 'ci,ci2'}
broken: ['api:bad', 'api:bad2', 'side:bad']
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: '1'}]}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2, deploymentConfiguration: {deploymentCircuitBreaker: {enable: true, rollback: true}}}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256, environment: [{name: A, value: '1'}]}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: '1'}, {name: B, value: '1'}]}]}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: B, value: '1'}]}]}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v3', memory: 256, environment: [{name: A, value: '1'}]}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:5'}
  - wait: 10m
  - by: oncall/revguard
    run: [repair, prod/api, --yes]
  - wait: 10m
expect:
  findings:
    - {kind: unshipped, state: closed}
    - {kind: unshipped, state: closed}
  subjects: {prod/api: {images: ['api:v3'], environment: {B: '1'}}}
