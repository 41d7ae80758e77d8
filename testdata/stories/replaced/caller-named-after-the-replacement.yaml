about: "A move's event comes after the service was replaced, and still names its caller."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
    event: late
  - wait: 1m
  - by: infra/terraform
    DeleteService: {cluster: prod, service: api, force: true}
  - wait: 1m
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - wait: 10m
expect:
  findings:
    - {kind: rollback, severity: critical}
  subjects: {prod/api: {images: ['api:v1']}}
