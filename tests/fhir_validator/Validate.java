import ca.uhn.fhir.context.FhirContext;
import ca.uhn.fhir.context.support.DefaultProfileValidationSupport;
import ca.uhn.fhir.validation.ResultSeverityEnum;
import java.nio.file.Files;
import java.nio.file.Path;
import org.hl7.fhir.common.hapi.validation.support.*;
import org.hl7.fhir.common.hapi.validation.validator.FhirInstanceValidator;

/** Takes a file with a resource on each line. Prints each error after its line's number. */
public class Validate {
    public static void main(String[] arguments) throws Exception {
        var context = FhirContext.forR4();
        var support = new ValidationSupportChain(
            new DefaultProfileValidationSupport(context),
            new CommonCodeSystemsTerminologyService(context),
            new InMemoryTerminologyServerValidationSupport(context),
            new SnapshotGeneratingValidationSupport(context));
        var validator = context.newValidator().registerValidatorModule(new FhirInstanceValidator(support));
        var number = 0;
        for (var line : Files.readAllLines(Path.of(arguments[0]))) {
            for (var message : validator.validateWithResult(line).getMessages()) {
                if (message.getSeverity().ordinal() >= ResultSeverityEnum.ERROR.ordinal()) {
                    var words = message.getMessage().replace('\n', ' ');
                    System.out.println("error\t" + number + "\t" + message.getLocationString() + ": " + words);
                }
            }
            number++;
        }
        System.out.println("validated\t" + number);
    }
}
