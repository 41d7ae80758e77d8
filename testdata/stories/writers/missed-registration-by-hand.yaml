about: "A person registers a role, with no event, and a release copies it. The role is still the person's, so the guard does not put it back."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - by: oncall/console
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}], taskRoleArn: 'arn:aws:iam::111122223333:role/breakglass'}
    event: missed
  - wait: 1h
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}], taskRoleArn: 'arn:aws:iam::111122223333:role/breakglass'}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 1h
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
expect:
  findings:
    - {kind: stale-image, repair: by-hand}
  writes: []
