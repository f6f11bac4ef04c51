import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import io.apicurio.registry.serde.avro.AvroKafkaSerializer;
import io.apicurio.registry.serde.protobuf.ProtobufKafkaSerializer;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serializer;

/**
 * For each line of `format topic setting=value …`, writes one event as Apicurio's serializer does.
 */
public class ApicurioSerializers {
  static Object placed() {
    var schema =
        SchemaBuilder.record("Placed")
            .fields()
            .requiredLong("id")
            .requiredString("city")
            .endRecord();
    return new GenericRecordBuilder(schema).set("id", 7L).set("city", "York").build();
  }

  static DescriptorProto.Builder message(String name, int number) {
    var id = FieldDescriptorProto.newBuilder().setName("id").setNumber(number);
    id.setType(FieldDescriptorProto.Type.TYPE_INT64);
    return DescriptorProto.newBuilder().setName(name).addField(id);
  }

  static Object paid() throws Exception {
    var file = FileDescriptorProto.newBuilder().setName("shop.proto").setSyntax("proto3");
    file.setPackage("shop").addMessageType(message("Other", 1)).addMessageType(message("Paid", 2));
    var type =
        FileDescriptor.buildFrom(file.build(), new FileDescriptor[0]).getMessageTypes().get(1);
    return DynamicMessage.newBuilder(type).setField(type.getFields().get(0), 8L).build();
  }

  @SuppressWarnings({"rawtypes", "unchecked"})
  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      Map<String, Object> settings = new HashMap<>();
      settings.put("apicurio.registry.url", args[0]);
      settings.put("apicurio.registry.auto-register", "true");
      for (int i = 2; i < words.length; i++)
        settings.put(words[i].split("=")[0], words[i].split("=")[1]);
      boolean isAvro = words[0].equals("avro");
      Serializer serializer = isAvro ? new AvroKafkaSerializer() : new ProtobufKafkaSerializer();
      serializer.configure(settings, false);
      var headers = new RecordHeaders();
      Map<String, byte[]> message = new HashMap<>();
      message.put("value", serializer.serialize(words[1], headers, isAvro ? placed() : paid()));
      headers.forEach(header -> message.put(header.key(), header.value()));
      System.out.println(
          Base64.getEncoder().encodeToString(new ObjectMapper().writeValueAsBytes(message)));
    }
  }
}
