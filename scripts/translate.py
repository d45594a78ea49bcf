"""Prints, as JSON, the CloudFormation that SAM's transform makes of a template: translate.py TEMPLATE"""

import json
import os
import sys

# The transform needs a region, and makes no call to AWS.
os.environ.update(
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ACCESS_KEY_ID="local",
    AWS_SECRET_ACCESS_KEY="local",
    AWS_EC2_METADATA_DISABLED="true",
)
os.environ.pop("AWS_PROFILE", None)

try:
    from samtranslator.parser.parser import Parser
    from samtranslator.translator.translator import Translator
    from samtranslator.yaml_helper import yaml_parse
except ImportError:
    sys.exit("aws-sam-translator is not installed for this Python: pip install aws-sam-translator, or set PYTHON")

with open(sys.argv[1], encoding="utf-8") as file:
    template = yaml_parse(file.read())
# sam deploy does the same once it has uploaded the bundles.
for name, resource in template["Resources"].items():
    if "CodeUri" in resource.get("Properties", {}):
        resource["Properties"]["CodeUri"] = f"s3://bundles/{name}.zip"
json.dump(Translator({}, Parser()).translate(template, {}), sys.stdout)
