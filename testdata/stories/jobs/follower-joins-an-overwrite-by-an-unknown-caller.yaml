about: "No call says who put the service on the code's old image. When the code registers it again, the follower goes back, and people are told."
settings: {Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - by: infra/terraform
    CreateSchedule: {Name: nightly, ScheduleExpression: rate(1 day), FlexibleTimeWindow: {Mode: 'OFF'}, Target: {Arn: 'arn:aws:ecs:us-east-1:111122223333:cluster/prod', RoleArn: 'arn:aws:iam::111122223333:role/runner', EcsParameters: {TaskDefinitionArn: 'arn:aws:ecs:us-east-1:111122223333:task-definition/api'}}}
  - wait: 20m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
    event: lost
  - wait: 2h
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 512}]}
expect:
  findings:
    - {kind: rollback, subject: prod/api, repair: unknown-caller}
    - {kind: stale-image, subject: 'schedule:default/nightly', state: open}
