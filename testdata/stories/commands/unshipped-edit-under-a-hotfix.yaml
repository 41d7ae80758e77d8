about: "A person changes a field that the code has edited and not shipped, and a release keeps that. To ship the edit takes --keep."
settings: {Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: code}]}]}
  - wait: 1m
  - by: oncall/console
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: hotfix}]}]}
  - by: oncall/console
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256, environment: [{name: A, value: hotfix}]}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: oncall/revguard
    run: [repair, prod/api, --yes]
    refused: true
expect:
  findings:
    - {kind: unshipped, state: open}
  subjects: {prod/api: {environment: {A: hotfix}}}
