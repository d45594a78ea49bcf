AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: LetsRealty API - lead intake with exact rate limits and idempotent POSTs

Metadata:
  cfn-lint:
    config:
      # W1030 objects that the empty defaults of CertificateArn and ExistingLeadsStreamArn are not ARNs. The rule
      # DomainNeedsCertificate and the condition HasLeadsStream make sure that they are never used.
      ignore_checks: [W1030]

Parameters:
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: The functions' processor. A plain `sam build` suits both.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 3653]
  ThrottleRate:
    Type: Number
    Default: 200
    MinValue: 1
    Description: Requests a second that the gateway lets through to each function, from all callers together.
  ThrottleBurst:
    Type: Number
    Default: 400
    MinValue: 1
  SeparateIngestFunction:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: With false, the api function serves ingestion too. Use it if the gateway refuses the route /v1/leads:ingest.
  IngestReservedConcurrency:
    Type: Number
    Default: 0
    MinValue: 0
    Description: Lambda instances reserved for ingestion, which is also the most that it can use. 0 reserves none. A new AWS account cannot reserve any.
  DomainName:
    Type: String
    Default: ""
    Description: An optional custom domain, such as api.example.com.
  CertificateArn:
    Type: String
    Default: ""
    Description: The ACM certificate of DomainName, in this region.
  HostedZoneId:
    Type: String
    Default: ""
    Description: An optional Route 53 zone in which to create the record of DomainName.
  AlarmTopicArn:
    Type: String
    Default: ""
    Description: An optional SNS topic for the alarms.
  AlarmEmail:
    Type: String
    Default: ""
    Description: An optional email address for the alarms. Follow the link that AWS sends to it, within two days.
  RequireAlarmTarget:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: With true, a deploy stops unless AlarmEmail or AlarmTopicArn is set.
  ExistingKeysTable:
    Type: String
    Default: ""
    Description: The name of a table to use in place of the stack's own keys table, such as a restored one.
  ExistingLeadsTable:
    Type: String
    Default: ""
    Description: The name of a table to use in place of the stack's own leads table.
  ExistingLeadsStreamArn:
    Type: String
    Default: ""
    Description: The stream of ExistingLeadsTable. Without it, a webhook waits up to a minute for the schedule.
  ExistingIdempotencyTable:
    Type: String
    Default: ""
    Description: The name of a table to use in place of the stack's own table of stored responses.

Rules:
  DomainNeedsCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs a CertificateArn.
  AlarmsNotifySomebody:
    RuleCondition: !Equals [!Ref RequireAlarmTarget, "true"]
    Assertions:
      - Assert: !Or [!Not [!Equals [!Ref AlarmEmail, ""]], !Not [!Equals [!Ref AlarmTopicArn, ""]]]
        AssertDescription: The alarms would notify nobody. Set AlarmEmail or AlarmTopicArn.

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasIngestFunction: !Equals [!Ref SeparateIngestFunction, "true"]
  ReservesIngest: !Not [!Equals [!Ref IngestReservedConcurrency, "0"]]
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  HasDnsRecord: !And [!Condition HasDomain, !Not [!Equals [!Ref HostedZoneId, ""]]]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, ""]]
  # The stack keeps its own tables either way, so that emptying a parameter goes back to them.
  UsesOwnKeysTable: !Equals [!Ref ExistingKeysTable, ""]
  UsesOwnLeadsTable: !Equals [!Ref ExistingLeadsTable, ""]
  UsesOwnIdempotencyTable: !Equals [!Ref ExistingIdempotencyTable, ""]
  HasLeadsStream: !Or [!Condition UsesOwnLeadsTable, !Not [!Equals [!Ref ExistingLeadsStreamArn, ""]]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 512
    Timeout: 10
    Environment:
      Variables:
        LETSREALTY_KEYS_TABLE: !If [UsesOwnKeysTable, !Ref KeysTable, !Ref ExistingKeysTable]
        LETSREALTY_LEADS_TABLE: !If [UsesOwnLeadsTable, !Ref LeadsTable, !Ref ExistingLeadsTable]
        LETSREALTY_LIMITS_TABLE: !Ref LimitsTable
        LETSREALTY_IDEMPOTENCY_TABLE: !If [UsesOwnIdempotencyTable, !Ref IdempotencyTable, !Ref ExistingIdempotencyTable]
        LETSREALTY_STACK: !Ref AWS::StackName
        # Spares a garbage collection while packages initialise, before the function's own code can put it off.
        GOGC: "200"
        # Empty counts as unset. It is declared because sam local passes no other variables.
        AWS_ENDPOINT_URL_DYNAMODB: ""

Resources:
  HttpApi:
    Type: AWS::Serverless::HttpApi
    Metadata:
      cfn-lint:
        config:
          # SAM puts the ingest route under its function's condition twice, once inside the other.
          ignore_checks: [W1028]
    Properties:
      StageName: $default
      # Otherwise a route that the gateway drops is only a warning, and $default would hide that it is missing.
      FailOnWarnings: true
      # A backstop against floods without a key. Agencies' limits are counted in the functions.
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref ThrottleRate
        ThrottlingBurstLimit: !Ref ThrottleBurst
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        # No path, query or address: they can be personal data.
        Format: '{"gateway_request_id":"$context.requestId","time":"$context.requestTime","route":"$context.routeKey","status":"$context.status","latency_ms":"$context.responseLatency","error":"$context.error.responseType","integration_error":"$context.integrationErrorMessage"}'

  # Each function is built from the whole checkout, but its CodeUri is only its own folder. A deploy that skips
  # the build uploads CodeUri as it is, and the checkout can hold local env files.
  IngestFunction:
    Type: AWS::Serverless::Function
    Condition: HasIngestFunction
    Metadata:
      BuildMethod: makefile
      ContextPath: .
      ProjectRootDirectory: .
    Properties:
      CodeUri: functions/ingest
      Role: !GetAtt IngestRole.Arn
      ReservedConcurrentExecutions: !If [ReservesIngest, !Ref IngestReservedConcurrency, !Ref AWS::NoValue]
      LoggingConfig:
        LogGroup: !Ref IngestLogs
      Events:
        Ingest:
          Type: HttpApi
          Properties:
            ApiId: !Ref HttpApi
            Method: POST
            Path: /v1/leads:ingest
            PayloadFormatVersion: "2.0"

  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
      ContextPath: .
      ProjectRootDirectory: .
    Properties:
      CodeUri: functions/api
      Role: !GetAtt ApiRole.Arn
      LoggingConfig:
        LogGroup: !Ref ApiLogs
      Events:
        # The $default route, so that a 404 or 405 is ours too and has the limit's headers.
        EverythingElse:
          Type: HttpApi
          Properties:
            ApiId: !Ref HttpApi
            PayloadFormatVersion: "2.0"

  WorkerFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
      ContextPath: .
      ProjectRootDirectory: .
    Properties:
      CodeUri: functions/worker
      Role: !GetAtt WorkerRole.Arn
      Timeout: 60
      LoggingConfig:
        LogGroup: !Ref WorkerLogs
      # A job that runs out of time invokes the worker again. By default, Lambda treats about 16 such invocations in a
      # row as a runaway loop, drops the next and notifies the account's owner.
      RecursiveLoop: Allow
      # The next run comes in a minute, so a retry would only run beside it.
      EventInvokeConfig:
        MaximumRetryAttempts: 0
        MaximumEventAgeInSeconds: 60
      Events:
        Schedule:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)
            Description: Retries webhooks, finishes abandoned erasures, and migrates what a deploy has left.

  # The stream triggers webhook deliveries at once. On a table without a stream, the schedule finds the changes.
  ChangesStream:
    Type: AWS::Lambda::EventSourceMapping
    Condition: HasLeadsStream
    DependsOn: WorkerDispatchPolicy
    Properties:
      FunctionName: !Ref WorkerFunction
      EventSourceArn: !If [UsesOwnLeadsTable, !GetAtt LeadsTable.StreamArn, !Ref ExistingLeadsStreamArn]
      StartingPosition: LATEST
      # A batch that is dropped loses nothing, and one that is retried for long would block its shard.
      MaximumRetryAttempts: 1
      MaximumRecordAgeInSeconds: 60
      # Delivering writes to the table too, and must not trigger itself.
      FilterCriteria:
        Filters:
          - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"Keys": {"sk": {"S": [{"prefix": "pending_"}]}}}}'
          - Pattern: '{"eventName": ["INSERT", "MODIFY"], "dynamodb": {"Keys": {"pk": {"S": ["webhook_agencies"]}}}}'

  # The worker invokes itself for each agency's deliveries. This policy stands apart from the worker's role, because
  # the role and the function would otherwise depend on each other.
  WorkerDispatchPolicy:
    Type: AWS::IAM::RolePolicy
    Properties:
      RoleName: !Ref WorkerRole
      PolicyName: dispatch
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt WorkerFunction.Arn
          - !If
            - HasLeadsStream
            - Effect: Allow
              Action: ["dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator"]
              Resource: !If [UsesOwnLeadsTable, !GetAtt LeadsTable.StreamArn, !Ref ExistingLeadsStreamArn]
            - !Ref AWS::NoValue
          - Effect: Allow
            Action: dynamodb:ListStreams
            Resource: "*"

  # A transaction needs the actions inside it: PutItem, UpdateItem, DeleteItem and ConditionCheckItem.
  IngestRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: ingest
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem"]
                Resource: !If
                  - UsesOwnKeysTable
                  - !GetAtt KeysTable.Arn
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingKeysTable}
              - Effect: Allow
                Action: ["dynamodb:UpdateItem"]
                Resource: !GetAtt LimitsTable.Arn
              - Effect: Allow
                Action: ["dynamodb:UpdateItem", "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:GetItem"]
                Resource: !If
                  - UsesOwnIdempotencyTable
                  - !GetAtt IdempotencyTable.Arn
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingIdempotencyTable}
              - Effect: Allow
                Action:
                  - dynamodb:GetItem
                  - dynamodb:BatchGetItem
                  - dynamodb:PutItem
                  - dynamodb:UpdateItem
                  - dynamodb:DeleteItem
                  - dynamodb:ConditionCheckItem
                Resource: !If
                  - UsesOwnLeadsTable
                  - !GetAtt LeadsTable.Arn
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingLeadsTable}
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt IngestLogs.Arn

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem"]
                Resource: !If
                  - UsesOwnKeysTable
                  - !GetAtt KeysTable.Arn
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingKeysTable}
              - Effect: Allow
                Action: ["dynamodb:UpdateItem"]
                Resource: !GetAtt LimitsTable.Arn
              - Effect: Allow
                Action: ["dynamodb:UpdateItem", "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:GetItem"]
                Resource: !If
                  - UsesOwnIdempotencyTable
                  - !GetAtt IdempotencyTable.Arn
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingIdempotencyTable}
              - Effect: Allow
                Action:
                  - dynamodb:GetItem
                  - dynamodb:BatchGetItem
                  - dynamodb:Query
                  - dynamodb:PutItem
                  - dynamodb:UpdateItem
                  - dynamodb:DeleteItem
                  - dynamodb:BatchWriteItem
                  - dynamodb:ConditionCheckItem
                Resource: !If
                  - UsesOwnLeadsTable
                  - !GetAtt LeadsTable.Arn
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingLeadsTable}
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt ApiLogs.Arn

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: worker
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:Scan", "dynamodb:UpdateItem"]
                Resource: !If
                  - UsesOwnKeysTable
                  - !GetAtt KeysTable.Arn
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingKeysTable}
              - Effect: Allow
                Action:
                  - dynamodb:GetItem
                  - dynamodb:BatchGetItem
                  - dynamodb:Query
                  - dynamodb:PutItem
                  - dynamodb:DeleteItem
                  - dynamodb:BatchWriteItem
                  - dynamodb:ConditionCheckItem
                Resource: !If
                  - UsesOwnLeadsTable
                  - !GetAtt LeadsTable.Arn
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingLeadsTable}
              - Effect: Allow
                Action: ["dynamodb:Scan", "dynamodb:UpdateItem"]
                Resource: !If
                  - UsesOwnIdempotencyTable
                  - !GetAtt IdempotencyTable.Arn
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingIdempotencyTable}
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt WorkerLogs.Arn

  KeysTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      DeletionProtectionEnabled: true
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  LeadsTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      DeletionProtectionEnabled: true
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      StreamSpecification: {StreamViewType: KEYS_ONLY}
      # Only the feed and the lists of stored responses have this attribute.
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  LimitsTable:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}

  IdempotencyTable:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}

  IngestLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /letsrealty/${AWS::StackName}/ingest
      RetentionInDays: !Ref LogRetentionDays

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /letsrealty/${AWS::StackName}/api
      RetentionInDays: !Ref LogRetentionDays

  WorkerLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /letsrealty/${AWS::StackName}/worker
      RetentionInDays: !Ref LogRetentionDays

  AccessLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/letsrealty/${AWS::StackName}/access
      RetentionInDays: !Ref LogRetentionDays

  Domain:
    Type: AWS::ApiGatewayV2::DomainName
    Condition: HasDomain
    Properties:
      DomainName: !Ref DomainName
      DomainNameConfigurations:
        - {CertificateArn: !Ref CertificateArn, EndpointType: REGIONAL, SecurityPolicy: TLS_1_2}

  DomainMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: HasDomain
    Properties:
      ApiId: !Ref HttpApi
      DomainName: !Ref Domain
      Stage: !Ref HttpApi.Stage

  DomainRecord:
    Type: AWS::Route53::RecordSet
    Condition: HasDnsRecord
    Properties:
      HostedZoneId: !Ref HostedZoneId
      Name: !Ref DomainName
      Type: A
      AliasTarget:
        DNSName: !GetAtt Domain.RegionalDomainName
        HostedZoneId: !GetAtt Domain.RegionalHostedZoneId

  EmailTopic:
    Type: AWS::SNS::Topic
    Condition: HasAlarmEmail
    Properties:
      Subscription: [{Protocol: email, Endpoint: !Ref AlarmEmail}]

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Callers are getting 5xx. See ServerErrorsAlarm in docs/runbook.md.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  StoreErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Calls to DynamoDB are failing. See StoreErrorsAlarm in docs/runbook.md.
      Namespace: LetsRealty
      MetricName: StoreErrors
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  LeaseTakeoversAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Requests are crashing or timing out before they finish. See LeaseTakeoversAlarm in docs/runbook.md.
      Namespace: LetsRealty
      MetricName: LeaseTakeovers
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  OverdueErasuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An erasure is unfinished after 15 minutes. See OverdueErasuresAlarm in docs/runbook.md.
      Namespace: LetsRealty
      MetricName: OverdueErasures
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  WebhooksBehindAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Deliveries have been due for 10 minutes, through no fault of a receiver. See WebhooksBehindAlarm in docs/runbook.md.
      Namespace: LetsRealty
      MetricName: WebhookLagSeconds
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 600
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  ScheduleStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The schedule has not run for 10 minutes. See ScheduleStoppedAlarm in docs/runbook.md.
      Namespace: LetsRealty
      MetricName: ScheduleTurns
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      Threshold: 1
      ComparisonOperator: LessThanThreshold
      # A schedule that stops reports nothing, so the alarm goes from OK to INSUFFICIENT_DATA, which notifies. A new
      # alarm begins in that state and notifies nobody. With "breaching", it would go off before the first run.
      TreatMissingData: missing
      InsufficientDataActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  RefusedIngestsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An agency's leads are being refused. See RefusedIngestsAlarm in docs/runbook.md.
      Namespace: LetsRealty
      MetricName: RefusedIngests
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      Threshold: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  LatencyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The slowest requests take over 2 s. See LatencyAlarm in docs/runbook.md.
      Namespace: AWS/ApiGateway
      MetricName: Latency
      Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]
      ExtendedStatistic: p99
      Period: 300
      EvaluationPeriods: 3
      Threshold: 2000
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  FloodAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Very many requests are being refused. See FloodAlarm in docs/runbook.md.
      Namespace: AWS/ApiGateway
      MetricName: 4xx
      Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 10000
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  FunctionErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function crashed, timed out or could not start. See FunctionErrorsAlarm in docs/runbook.md.
      Metrics:
        - {Id: total, Expression: "SUM(METRICS())"}
        - !If
          - HasIngestFunction
          - Id: ingest
            ReturnData: false
            MetricStat:
              Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref IngestFunction}]}
              Stat: Sum
              Period: 300
          - !Ref AWS::NoValue
        - Id: api
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref ApiFunction}]}
            Stat: Sum
            Period: 300
        - Id: worker
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref WorkerFunction}]}
            Stat: Sum
            Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  FunctionThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Lambda refused to run a function. See FunctionThrottlesAlarm in docs/runbook.md.
      Metrics:
        - {Id: total, Expression: "SUM(METRICS())"}
        - !If
          - HasIngestFunction
          - Id: ingest
            ReturnData: false
            MetricStat:
              Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref IngestFunction}]}
              Stat: Sum
              Period: 300
          - !Ref AWS::NoValue
        - Id: api
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref ApiFunction}]}
            Stat: Sum
            Period: 300
        - Id: worker
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref WorkerFunction}]}
            Stat: Sum
            Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]
      OKActions: [!If [HasAlarmTopic, !Ref AlarmTopicArn, !Ref AWS::NoValue], !If [HasAlarmEmail, !Ref EmailTopic, !Ref AWS::NoValue]]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub
        - |
          {"widgets": [
            {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Requests", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/ApiGateway", "Count", "ApiId", "${HttpApi}"],
              ["AWS/ApiGateway", "4xx", "ApiId", "${HttpApi}"],
              ["AWS/ApiGateway", "5xx", "ApiId", "${HttpApi}"]]}},
            {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Latency, p99", "region": "${AWS::Region}", "stat": "p99", "period": 60, "metrics": [
              ["AWS/ApiGateway", "Latency", "ApiId", "${HttpApi}"],
              ["AWS/Lambda", "Duration", "FunctionName", "${Ingesting}"],
              ["AWS/Lambda", "Duration", "FunctionName", "${ApiFunction}"]]}},
            {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Limits and idempotency", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["LetsRealty", "Refusals", "Stack", "${AWS::StackName}"],
              ["LetsRealty", "Replays", "Stack", "${AWS::StackName}"],
              ["LetsRealty", "InFlightConflicts", "Stack", "${AWS::StackName}"],
              ["LetsRealty", "KeyReuses", "Stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Faults", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["LetsRealty", "StoreErrors", "Stack", "${AWS::StackName}"],
              ["LetsRealty", "RefusedIngests", "Stack", "${AWS::StackName}"],
              ["LetsRealty", "ScheduleTurns", "Stack", "${AWS::StackName}"],
              ["LetsRealty", "WebhookLagSeconds", "Stack", "${AWS::StackName}", {"stat": "Maximum"}],
              ["LetsRealty", "OverdueErasures", "Stack", "${AWS::StackName}"],
              ["LetsRealty", "LeaseTakeovers", "Stack", "${AWS::StackName}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${Ingesting}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${ApiFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${Ingesting}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${ApiFunction}"]]}}
          ]}
        - Ingesting: !If [HasIngestFunction, !Ref IngestFunction, !Ref ApiFunction]

Outputs:
  ApiUrl:
    Description: The value of LETSREALTY_API_URL.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}
      - !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  DomainTarget:
    Condition: HasDomain
    Description: Where the DNS record of DomainName must point.
    Value: !GetAtt Domain.RegionalDomainName
  KeysTableName:
    Value: !If [UsesOwnKeysTable, !Ref KeysTable, !Ref ExistingKeysTable]
  LeadsTableName:
    Value: !If [UsesOwnLeadsTable, !Ref LeadsTable, !Ref ExistingLeadsTable]
  LimitsTableName:
    Value: !Ref LimitsTable
  IdempotencyTableName:
    Value: !If [UsesOwnIdempotencyTable, !Ref IdempotencyTable, !Ref ExistingIdempotencyTable]
  # letsrealty restore reads these three, to know whether switching back means clearing a parameter.
  OwnKeysTableName:
    Value: !Ref KeysTable
  OwnLeadsTableName:
    Value: !Ref LeadsTable
  OwnIdempotencyTableName:
    Value: !Ref IdempotencyTable
