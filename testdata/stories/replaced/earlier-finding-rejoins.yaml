about: "The code replaces a service that has had a finding, and the deletion's event is late. When the earlier deployments rejoin the timeline, their finding is not raised anew."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - by: oncall/console
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
  - wait: 10m
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 3h
  - by: infra/terraform
    DeleteService: {cluster: prod, service: api, force: true}
    event: late
  - wait: 1m
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
expect:
  findings:
    - {kind: rollback, repair: not-infrastructure, state: closed}
    - {kind: rollback, repair: may-be-meant, state: open}
  writes: []
