about: "The code grants a role in a registration whose event never came, a release copies it, and the code revokes it. The repair leaves it revoked."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - by: infra2/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}], taskRoleArn: 'arn:aws:iam::111122223333:role/admin'}
    event: missed
  - wait: 1h
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}], taskRoleArn: 'arn:aws:iam::111122223333:role/admin'}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 1h
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
expect:
  writes: [RegisterTaskDefinition, UpdateService]
  subjects: {prod/api: {revision: 'api:5'}}
